// A local daemon's lasting connection to a farm. Thread-safe.
//
// After a failure the client backs off, so that an outage costs one link a moment and the next ones
// nothing. A working farm sends progress messages, so silence shows that it hangs.
#pragma once

#include "cache/store.h"
#include "proto/rpc/run_call.h"
#include "server/backend/tool_context.h"

#include <map>
#include <semaphore>
#include <set>

namespace postlink::server {

class RemoteClient {
public:
  using Clock = std::chrono::steady_clock;

  RemoteClient(v1::Farm farm, cache::Store &store) : farm_(std::move(farm)), store_(store) {}

  bool isBackingOff() const { return Clock::now() < backoffEnd_.load(); }
  // A farm of another build runs only back ends.
  bool canLink() const { return !isBackingOff() && Clock::now() >= otherBuildExpiry_.load(); }

  // Calls with an equal `route` go to one node. Each image's code is checked against its digest.
  // `isCancelled` is called on another thread.
  llvm::Expected<v1::Outcome> runJob(v1::Job job, const std::string &route,
                                     RunCall::Handlers handlers,
                                     const std::function<bool()> &isCancelled);
  // Counts a failure that the caller has found, and backs off.
  llvm::Error reportFailure(const grpc::Status &status);
  void countResults(uint64_t resultCount, const v1::Outcome &outcome);

  // Whether the farm's run of a tool, with these dependencies, is valid in the tool's context.
  bool acceptRun(ToolContext &tool, const std::string &dependencies);
  // False if a run like the last rejected one would be rejected for this tool too.
  bool mayRunTool(ToolContext &tool);

  // Why the farm was last not used, if the user can correct that. Returned once.
  std::optional<std::string> takeWarning();

private:
  struct RejectedRun {
    std::string dependencies;
    Clock::time_point expiry;
  };

  llvm::Expected<std::shared_ptr<v1::Postlink::Stub>> getStub();
  grpc::Status attemptCall(RunCall &call, v1::Postlink::Stub &stub, const std::string &route,
                           const std::atomic<Clock::time_point> &lastMessageTime,
                           const std::function<bool()> &isCancelled);
  // Needs the lock.
  void warnOnce(const std::string &message);

  v1::Farm farm_;
  cache::Store &store_;
  std::atomic<Clock::time_point> backoffEnd_{};
  std::atomic<Clock::time_point> otherBuildExpiry_{};
  // On any call.
  std::atomic<Clock::time_point> lastMessageTime_{};
  // HAProxy takes 100 calls on a connection. gRPC would queue more, which would look like silence.
  std::counting_semaphore<> freeStreams_{96};
  std::mutex mutex_;
  std::shared_ptr<v1::Postlink::Stub> stub_;
  std::optional<std::string> warning_;
  std::set<std::string> pastWarnings_;
  // By the tool's fingerprint.
  std::map<std::string, RejectedRun> rejectedRuns_;
};

// One client for each address and set of credentials. Thread-safe.
class RemoteClients {
public:
  explicit RemoteClients(cache::Store &store) : store_(store) {}
  std::shared_ptr<RemoteClient> getClient(const v1::Farm &farm);

private:
  cache::Store &store_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<RemoteClient>> clients_;
};

// The least time that work waits for a farm that is alive but delivers no result.
constexpr std::chrono::seconds minRemoteWait{5};

} // namespace postlink::server
