#include "server/remote/remote_client.h"

#include "proto/rpc/farm_channel.h"
#include "proto/support/build_id.h"
#include "proto/support/limits.h"
#include "server/execution/counters.h"
#include "server/process/ticker.h"

#include <llvm/ADT/ScopeExit.h>
#include <spdlog/spdlog.h>

using namespace llvm;
using namespace std::chrono_literals;

namespace postlink::server {
namespace {

constexpr auto silenceTimeout = 1400ms;
// While other calls receive messages, this one may only be short of bandwidth.
constexpr auto callSilenceTimeout = 20s;
constexpr auto backoffTime = 30s;
// How long an incompatibility is assumed to last, since a farm may be upgraded.
constexpr auto incompatibilityLifetime = 10min;

// A proxy takes a moment to notice that a node is gone, and reports it in many ways.
bool isRetryable(const grpc::Status &status) {
  return is_contained({grpc::UNAVAILABLE, grpc::INTERNAL, grpc::UNKNOWN, grpc::CANCELLED},
                      status.error_code());
}

} // namespace

Expected<std::shared_ptr<v1::Postlink::Stub>> RemoteClient::getStub() {
  std::scoped_lock lock(mutex_);
  if (!stub_)
    if (Error error = connectToFarm(farm_).moveInto(stub_))
      return error;
  return stub_;
}

grpc::Status RemoteClient::attemptCall(RunCall &call, v1::Postlink::Stub &stub,
                                       const std::string &route,
                                       const std::atomic<Clock::time_point> &lastMessageTime,
                                       const std::function<bool()> &isCancelled) {
  grpc::ClientContext context;
  showToken(farm_, context);
  context.AddMetadata(routingHeader, route);
  context.AddMetadata(buildHeader, buildId().str());
  std::atomic<bool> hasTimedOut = false;
  std::jthread watchdog = startTicker(50ms, [&] {
    auto now = Clock::now();
    hasTimedOut =
        hasTimedOut ||
        now - std::max(lastMessageTime.load(), lastMessageTime_.load()) > silenceTimeout ||
        now - lastMessageTime.load() > callSilenceTimeout;
    if (hasTimedOut || isCancelled())
      context.TryCancel();
  });
  grpc::Status status = call.attempt(stub, context);
  return !status.ok() && hasTimedOut
             ? grpc::Status(grpc::DEADLINE_EXCEEDED,
                            "no response within " + std::to_string(silenceTimeout.count()) + " ms")
             : status;
}

Expected<v1::Outcome> RemoteClient::runJob(v1::Job job, const std::string &route,
                                           RunCall::Handlers handlers,
                                           const std::function<bool()> &isCancelled) {
  if (isBackingOff())
    return createStringError("the farm at " + farm_.address() + " failed less than " +
                             Twine(backoffTime.count()) + " s ago");
  Expected<std::shared_ptr<v1::Postlink::Stub>> current = getStub();
  if (!current)
    return reportFailure({grpc::UNAUTHENTICATED, toString(current.takeError())});

  while (!freeStreams_.try_acquire_for(50ms))
    if (isCancelled() || isBackingOff())
      return createStringError("the call was cancelled while it waited for a stream");
  auto release = make_scope_exit([&] { freeStreams_.release(); });

  std::atomic<Clock::time_point> lastMessageTime = Clock::now();
  job.set_send_progress(true);
  job.set_compress_responses(true);
  handlers.compressUploads = true;
  handlers.activity = [&, notify = std::move(handlers.activity)](const v1::Progress &progress) {
    lastMessageTime_ = lastMessageTime = Clock::now();
    if (notify)
      notify(progress);
  };
  handlers.image = [handle = std::move(handlers.image)](v1::Image image) -> Error {
    // An image that suits no target has no code.
    if ((image.has_code_digest() || image.has_code()) &&
        BlobId::from(image.code_digest()) != BlobId::of(image.code()))
      return createStringError("the farm sent an image that does not match its digest");
    return handle(std::move(image));
  };
  RunCall call(job, std::move(handlers));

  for (auto delay : {100ms, 300ms, 600ms, 0ms}) {
    store_.count(counter::remoteCalls);
    grpc::Status status = attemptCall(call, **current, route, lastMessageTime, isCancelled);
    if (status.ok())
      return call.takeOutcome();
    if (isCancelled())
      break;
    if (!isRetryable(status) || delay == 0ms || isBackingOff())
      return reportFailure(status);
    spdlog::info("retrying the farm after: {}", status.error_message());
    std::this_thread::sleep_for(delay);
  }
  return createStringError("the job was cancelled");
}

Error RemoteClient::reportFailure(const grpc::Status &status) {
  std::string message =
      "the farm at " + farm_.address() + " was not used: " + status.error_message();
  std::scoped_lock lock(mutex_);
  if (status.error_code() == grpc::ABORTED) {
    otherBuildExpiry_ = Clock::now() + incompatibilityLifetime;
    warnOnce("the farm at " + farm_.address() +
             " runs another build of postlink, so it gets only the back ends");
    return createStringError(message);
  }
  spdlog::warn("{}", message);
  store_.count(counter::remoteFailures);
  // That refusal is of one job's flags or toolchain, not of this client.
  if (status.error_code() == grpc::PERMISSION_DENIED) {
    warnOnce(message);
    return createStringError(message);
  }

  if (status.error_code() == grpc::UNAUTHENTICATED && !isBackingOff())
    warning_ = message;
  backoffEnd_ = Clock::now() + (status.error_code() == grpc::RESOURCE_EXHAUSTED ? 1s : backoffTime);
  // The next channel reads the certificates again.
  stub_.reset();
  return createStringError(message);
}

void RemoteClient::countResults(uint64_t resultCount, const v1::Outcome &outcome) {
  uint64_t computedCount = std::min<uint64_t>(resultCount, outcome.work_done());
  store_.count(counter::remoteRuns, computedCount);
  store_.count(counter::remoteHits, resultCount - computedCount);
}

bool RemoteClient::acceptRun(ToolContext &tool, const std::string &dependencies) {
  std::optional<DependencyMismatch> mismatch = tool.findMismatch(dependencies);
  if (!mismatch)
    return true;
  std::scoped_lock lock(mutex_);
  rejectedRuns_[tool.getMessage().fingerprint()] = {dependencies,
                                                    Clock::now() + incompatibilityLifetime};
  warnOnce(tool.getDescriptor().name.str() + " runs here and not on the farm at " +
           farm_.address() + ": " +
           (dependencies.empty() ? "the node cannot tell what it reads; see the node's log"
                                 : mismatch->description + " differs"));
  return false;
}

bool RemoteClient::mayRunTool(ToolContext &tool) {
  std::unique_lock lock(mutex_);
  auto found = rejectedRuns_.find(tool.getMessage().fingerprint());
  if (found == rejectedRuns_.end() || Clock::now() >= found->second.expiry)
    return true;
  std::string dependencies = found->second.dependencies;
  lock.unlock();
  return !tool.findMismatch(dependencies);
}

void RemoteClient::warnOnce(const std::string &message) {
  if (pastWarnings_.insert(message).second)
    warning_ = message;
}

std::optional<std::string> RemoteClient::takeWarning() {
  std::scoped_lock lock(mutex_);
  return std::exchange(warning_, std::nullopt);
}

std::shared_ptr<RemoteClient> RemoteClients::getClient(const v1::Farm &farm) {
  std::scoped_lock lock(mutex_);
  // Short-lived tokens would make the map grow for ever.
  constexpr size_t maxClients = 64;
  if (clients_.size() >= maxClients)
    std::erase_if(clients_, [](const auto &entry) { return entry.second.use_count() == 1; });
  std::shared_ptr<RemoteClient> &client = clients_[farm.SerializeAsString()];
  if (!client)
    client = std::make_shared<RemoteClient>(farm, store_);
  return client;
}

} // namespace postlink::server
