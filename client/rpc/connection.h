// Reaches the daemon of this process's execution context, and starts it if there is none.
#pragma once

#include "client/rpc/daemon_start.h"
#include "proto/config/settings.h"
#include "proto/postlink.grpc.pb.h"

#include <mutex>

namespace postlink::client {

// Thread-safe.
class Connection {
public:
  using Stub = v1::Postlink::Stub;
  using Attempt = llvm::function_ref<grpc::Status(Stub &, grpc::ClientContext &)>;

  explicit Connection(const Settings &settings) : settings_(settings) {}

  Connection(const Connection &) = delete;
  Connection &operator=(const Connection &) = delete;
  // Stops a daemon that this process started and that is not to last.
  ~Connection();

  // Connects, and starts the daemon if need be, ahead of a call. A failure is left to that call.
  void prepareForLink();

  // Makes a call. If the daemon is gone or is from another build, a new one gets the call again.
  // Fails with FALLBACK_DAEMON_UNAVAILABLE.
  llvm::Error call(Attempt attempt);
  // For a call about the cache, which all the directory's daemons share. They first write what they
  // hold in memory, and a running one is used in preference to starting another.
  llvm::Error callAboutCache(Attempt attempt);

  // Nothing if this context's daemon is not running.
  std::optional<v1::Capabilities> queryRunningDaemon();
  // Those of all contexts. Waits until they have exited, and returns whether any was running.
  llvm::Expected<bool> stopAllDaemons();

private:
  llvm::Expected<std::shared_ptr<Stub>> getStub(Expecting expecting = Expecting::Anything);
  void dropStub(const std::shared_ptr<Stub> &broken);

  const Settings &settings_;
  bool startedDaemon_ = false;
  std::mutex mutex_;
  std::shared_ptr<Stub> stub_;
};

// For calls that do no real work, so that a daemon that hangs cannot hang its client.
void setShortDeadline(grpc::ClientContext &context);

} // namespace postlink::client
