// postlink-worker: the only process that parses IR. It takes actions from the daemon on its
// standard input, one at a time, and keeps what it loaded for the next.

#include "proto/support/build_id.h"
#include "proto/support/failure.h"
#include "server/process/channel.h"
#include "server/process/sandbox.h"
#include "server/worker/executor.h"
#include "server/worker/marshalling.h"

#include <unistd.h>

using namespace llvm;
using namespace postlink;

namespace {

Expected<server::WorkerOutput> execute(server::Executor &executor, server::Channel &daemon,
                                       StringRef request) {
  work::Action action;
  if (!action.ParseFromString(request.str()) || action.build() != buildId())
    return makeFallbackError(v1::FALLBACK_INTERNAL_ERROR,
                             "postlink-worker is from another build than postlinkd");
  return executor.execute(action, [&](uint32_t index) {
    work::WorkerMessage message;
    message.set_wanted_input(index);
    std::optional<std::string> bytes;
    if (daemon.send({message.SerializeAsString()}))
      bytes = daemon.receive();
    if (!bytes)
      _exit(0);
    return std::move(*bytes);
  });
}

} // namespace

int main() {
  if (isatty(STDIN_FILENO) != 0) {
    errs() << "postlink-worker is started by postlinkd\n";
    return 2;
  }
  // All that it reads comes from the daemon, and may be a stranger's.
  if (!server::isSanitized && !server::Sandbox().enter()) {
    errs() << "postlink-worker cannot enter its sandbox: " << errnoAsErrorCode().message() << '\n';
    return 1;
  }

  server::Channel daemon{FileDescriptor(STDIN_FILENO)};
  server::Executor executor;
  while (std::optional<std::string> request = daemon.receive()) {
    Expected<server::WorkerOutput> output = execute(executor, daemon, *request);
    work::WorkerMessage message;
    SmallVector<StringRef, 3> frames(1);
    if (output) {
      *message.mutable_result() = std::move(output->result);
      frames.append(output->blobs.begin(), output->blobs.end());
    } else {
      *message.mutable_failure() = server::failureFrom(output.takeError());
    }
    std::string header = message.SerializeAsString();
    frames.front() = header;
    if (!daemon.send(frames))
      break;
  }
  // Freeing the loaded modules would only take time.
  _exit(0);
}
