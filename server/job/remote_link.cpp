#include "server/job/remote_link.h"

#include "proto/support/failure.h"

using namespace llvm;
using namespace std::chrono_literals;

namespace postlink::server {

Expected<ActionResult> linkRemotely(JobContext &context, RemoteScope scope) {
  using Clock = RemoteClient::Clock;
  v1::Job job = context.makeRemoteJob();
  Clock::duration timeout = minRemoteWait;
  for (const cache::Blob &input : context.blobs.getInputs()) {
    input.id.writeTo(*job.add_inputs()->mutable_digest());
    // A local link takes about a third of this for each byte.
    timeout += input.id.size * 1us;
  }
  *job.mutable_link() = context.job.link();
  *job.mutable_link()->mutable_translator_flags() = context.translatorFlags;
  if (scope == RemoteScope::LinkAndBackends) {
    *job.mutable_backends() = context.job.backends();
    job.set_use_spirv_writer(context.job.use_spirv_writer());
  }

  ActionResult linked;
  cache::Blob uploading;
  std::atomic<Clock::time_point> lastAdvanceTime = Clock::now();
  uint32_t doneCount = 0;
  RunCall::Handlers handlers;
  handlers.input = [&](uint32_t index) -> Expected<StringRef> {
    uploading = context.blobs.getInput(index);
    if (Error error = context.blobs.load(uploading))
      return error;
    return *uploading.bytes;
  };
  handlers.image = [&](v1::Image image) {
    linked.outputs.push_back(cache::Blob::of(std::move(*image.mutable_code())));
    image.clear_code();
    *linked.message.add_images() = std::move(image);
    return Error::success();
  };
  // A node whose workers hang still sends progress messages, with an unchanged count.
  handlers.activity = [&](const v1::Progress &progress) {
    if (!progress.has_done() || std::exchange(doneCount, progress.done()) != progress.done())
      lastAdvanceTime = Clock::now();
  };
  auto isStalled = [&] {
    return scope == RemoteScope::LinkOnly && Clock::now() - lastAdvanceTime.load() > timeout;
  };

  // Not by the inputs' contents: after an edit, the same node has the other inputs and images.
  std::string route = Digest::ofMessage(job.link()).hex();
  RemoteClient &client = *context.remoteClient;
  Expected<v1::Outcome> outcome = client.runJob(
      job, route, handlers, [&] { return context.caller.isDisconnected() || isStalled(); });
  if (!outcome && isStalled() && !client.isBackingOff()) {
    consumeError(outcome.takeError());
    return client.reportFailure(
        {grpc::DEADLINE_EXCEEDED,
         "its link made no progress within " + std::to_string(timeout / 1ms) + " ms"});
  }
  if (!outcome)
    return outcome.takeError();
  if (outcome->has_failure())
    return toError(outcome->failure());
  if (outcome->incomplete())
    return createStringError("the farm grants only read access, and has not cached this link");

  client.countResults(linked.outputs.size(), *outcome);
  outcome->clear_work_done();
  outcome->clear_fingerprints();
  outcome->clear_dependency_digests();
  *linked.message.mutable_outcome() = std::move(*outcome);
  return linked;
}

} // namespace postlink::server
