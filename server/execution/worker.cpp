#include "server/execution/worker.h"

#include "proto/support/failure.h"

#include <unistd.h>

using namespace llvm;

namespace postlink::server {
namespace {

// Nothing if the worker stops answering.
std::optional<ActionResult> exchangeMessages(Channel &channel, const Action &action) {
  if (!channel.send({action.message.SerializeAsString()}))
    return std::nullopt;

  work::WorkerMessage message;
  while (true) {
    std::optional<std::string> frame = channel.receive();
    if (!frame || !message.ParseFromString(*frame))
      return std::nullopt;
    if (!message.has_wanted_input())
      break;
    if (message.wanted_input() >= action.inputs.size() ||
        !channel.send({*action.inputs[message.wanted_input()].bytes}))
      return std::nullopt;
  }
  if (message.has_failure())
    return ActionResult{.failure = message.failure()};

  ActionResult result{.message = std::move(*message.mutable_result())};
  for (const v1::Digest &digest : result.message.outputs()) {
    std::optional<BlobId> id = BlobId::from(digest);
    std::optional<std::string> bytes = channel.receive();
    if (!id || !bytes)
      return std::nullopt;
    result.outputs.push_back({*id, cache::share(std::move(*bytes))});
  }
  return result;
}

} // namespace

Error Worker::start() {
  if (process_)
    return Error::success();
  auto ends = Channel::open(timeout_);
  if (!ends)
    return ends.takeError();
  channel_ = std::move(ends->first);
  // The C library keeps freed memory, since the worker would only fault it in again. Not huge
  // pages: where a virtual machine returns free ones to its host, they are much slower.
  Environment environment{"GLIBC_TUNABLES=glibc.malloc.top_pad=0x200000"
                          ":glibc.malloc.trim_threshold=0x1000000"
                          ":glibc.malloc.mmap_threshold=0x400000"};
  return Process::start({.arguments = {besideThisProgram("postlink-worker")},
                         .environment = environment,
                         .input = ends->second.get(),
                         .errors = STDERR_FILENO,
                         .memoryLimit = memoryLimit_})
      .moveInto(process_);
}

void Worker::stop() {
  process_.reset();
  channel_.reset();
}

Expected<ActionResult> Worker::run(const Action &action, Cancellation &cancellation) {
  // One that died while it was idle has not failed at this action, and must not cost it its retry.
  if (process_ && channel_->isClosed())
    stop();
  if (Error error = start())
    return makeFallbackError(v1::FALLBACK_INTERNAL_ERROR, toString(std::move(error)));

  auto started = std::chrono::steady_clock::now();
  std::optional<ActionResult> result;
  {
    Cancellation::Scope scope(cancellation, *process_);
    result = exchangeMessages(*channel_, action);
  }
  if (result) {
    // It may have been killed just after its answer, and may still be dying at the next action.
    if (cancellation.isCancelled())
      stop();
    return std::move(*result);
  }
  bool hung = timeout_.count() != 0 && std::chrono::steady_clock::now() - started >= timeout_;
  process_->kill();
  Exit exit = process_->wait();
  stop();
  return makeFallbackError(
      v1::FALLBACK_WORKER_CRASH,
      "the worker " +
          (hung ? "gave no answer for " + std::to_string(timeout_.count()) + " s"
                : exit.describe()) +
          " while it worked on <input>");
}

} // namespace postlink::server
