#include "server/daemon/service.h"

#include "proto/support/build_id.h"
#include "proto/support/failure.h"
#include "proto/support/files.h"
#include "proto/support/limits.h"
#include "server/execution/counters.h"
#include "server/job/validation.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <spdlog/spdlog.h>
#include <spdlog/stopwatch.h>

#include <unistd.h>

using namespace llvm;

namespace postlink::server {
namespace {

// HAProxy resets a stream that ends before its caller has closed it, and a gRPC client then drops
// what it has not read yet. Only our own client is known to close once it has the outcome.
bool waitsForCaller(const grpc::ServerContext &context, const Principal &principal) {
  return principal.role != Role::Owner && !getHeader(context, buildHeader).empty();
}

grpc::Status toStatus(Error error) {
  grpc::Status status;
  handleAllErrors(std::move(error),
                  [&](const CallError &failure) { status = failure.getStatus(); });
  return status;
}

} // namespace

Expected<std::string> Service::serveJob(grpc::ServerContext &context, RunStream &stream,
                                        const Principal &principal) {
  Expected<AccessController::Ticket> ticket = accessController_.admit(principal);
  if (!ticket)
    return ticket.takeError();
  v1::RunRequest request;
  if (!stream.Read(&request) || !request.has_job())
    return make_error<CallError>(grpc::INVALID_ARGUMENT, "the first message must be a job");
  // They would reach the cache keys, though nothing here acts on them.
  request.DiscardUnknownFields();
  const v1::Job &job = request.job();
  // A local client replaces this daemon. Another machine can still use its back ends.
  if (StringRef build = getHeader(context, buildHeader);
      !build.empty() && build != buildId() && (job.has_link() || principal.role == Role::Owner))
    return make_error<CallError>(grpc::ABORTED, "the daemon is from another build of postlink");
  if (Error error = validateJob(job, principal.role, options_.maxJobBytes))
    return error;

  GrpcCaller caller(context, stream, job);
  Expected<v1::Outcome> outcome = runJob(job, services_, caller, principal.role);
  if (!outcome)
    return outcome.takeError();
  std::string summary = fmt::format("{} inputs, {} back ends, {} actions run", job.inputs_size(),
                                    job.backends_size(), outcome->work_done());
  if (outcome->has_failure())
    summary += ", failed: " + StringRef(outcome->failure().message()).split('\n').first.str();
  caller.finish(std::move(*outcome), /*endsCall=*/!waitsForCaller(context, principal));
  return summary;
}

grpc::Status Service::Run(grpc::ServerContext *context, RunStream *stream) {
  Lifetime::Activity activity(lifetime_);
  spdlog::stopwatch watch;
  Expected<Principal> principal = accessController_.identify(*context);
  std::string name = principal ? principal->name : context->peer();
  Expected<std::string> summary =
      principal ? serveJob(*context, *stream, *principal) : principal.takeError();
  double seconds = watch.elapsed().count();
  if (summary) {
    metrics_.recordJob(seconds);
    spdlog::info("job of {}: {:.3f} s, {}", name, seconds, *summary);
    if (v1::RunRequest nothing; waitsForCaller(*context, *principal))
      stream->Read(&nothing);
    return grpc::Status::OK;
  }
  grpc::Status status = toStatus(summary.takeError());
  if (status.error_code() != grpc::CANCELLED)
    services_.store.count(counter::refusals);
  std::string reason;
  raw_string_ostream(reason).write_escaped(status.error_message());
  spdlog::info("job of {}: {:.3f} s, not done: {}", name, seconds, reason);
  return status;
}

grpc::Status Service::runAuthorized(StringRef call, grpc::ServerContext &context, Role minRole,
                                    function_ref<void()> work) {
  Lifetime::Activity activity(lifetime_);
  Expected<Principal> principal = accessController_.identify(context);
  std::string name = principal ? principal->name : context.peer();
  bool isOwner = principal && principal->role == Role::Owner;
  grpc::Status status;
  if (!principal)
    status = toStatus(principal.takeError());
  else if (principal->role < minRole)
    status = {grpc::PERMISSION_DENIED, "only the daemon's own socket allows this"};

  if (status.ok())
    work();
  else
    services_.store.count(counter::refusals);
  if (!isOwner)
    spdlog::info("{} of {}: {}", call.str(), name,
                 status.ok() ? "done" : "not done: " + status.error_message());
  return status;
}

grpc::Status Service::GetCapabilities(grpc::ServerContext *context, const v1::Empty * /*request*/,
                                      v1::Capabilities *capabilities) {
  return runAuthorized("GetCapabilities", *context, Role::ReadOnly, [&] {
    capabilities->set_version(version().str());
    capabilities->set_build(buildId().str());
    capabilities->set_max_message_bytes(maxMessageBytes);
    capabilities->set_max_input_bytes(maxInputBytes);
    capabilities->set_max_inputs(maxInputs);
    capabilities->set_process_id(getpid());
    if (!context->peer().starts_with("unix:"))
      return;
    for (const Settings::Shown &setting : options_.settings.shown) {
      if (!is_contained({"max_size", "jobs", "memory", "idle_timeout", "worker_timeout"},
                        setting.key))
        continue;
      v1::Capabilities::Setting &entry = *capabilities->add_settings();
      entry.set_key(setting.key.str());
      entry.set_value(setting.value);
    }
  });
}

void Service::countReportedFallbacks() {
  std::scoped_lock lock(fallbacksMutex_);
  std::string reported = file_name::fallbacks;
  std::string taken = reported + "." + options_.contextId;
  if (sys::fs::rename(reported, taken))
    return;
  if (auto lines = MemoryBuffer::getFile(taken)) {
    for (StringRef line : split((*lines)->getBuffer(), '\n')) {
      if (v1::FallbackReason reason{}; v1::FallbackReason_Parse(line.str(), &reason)) {
        services_.store.count(counter::fallbacks);
        services_.store.count("fallbacks_" + nameOf(reason));
      }
    }
  }
  std::ignore = sys::fs::remove(taken);
}

grpc::Status Service::GetStats(grpc::ServerContext *context, const v1::StatsRequest *request,
                               v1::Stats *stats) {
  return runAuthorized("GetStats", *context, request->zero() ? Role::Owner : Role::ReadOnly, [&] {
    countReportedFallbacks();
    cache::Store &store = services_.store;
    cache::Counters values = store.counters(request->zero());
    for (StringRef name : counter::all)
      values.try_emplace(name.str(), 0);
    values["cache_bytes"] = store.bytesUsed();
    values["cache_entries"] = store.entryCount();
    values["cache_max_bytes"] = store.maxBytes();
    for (const auto &[name, value] : values) {
      v1::Stats::Entry &entry = *stats->add_entries();
      entry.set_name(name);
      entry.set_value(value);
    }
  });
}

grpc::Status Service::MaintainCache(grpc::ServerContext *context,
                                    const v1::MaintenanceRequest *request,
                                    v1::MaintenanceResult *result) {
  return runAuthorized("MaintainCache", *context, Role::Owner, [&] {
    cache::Store &store = services_.store;
    uint64_t limit = request->has_max_bytes() ? request->max_bytes() : store.maxBytes();
    result->set_removed_entries(
        request->task() == v1::MaintenanceRequest::TASK_VERIFY
            ? store.removeDamaged()
            : store.trim(request->task() == v1::MaintenanceRequest::TASK_CLEAR ? 0 : limit));
    result->set_entries(store.entryCount());
    result->set_bytes(store.bytesUsed());
  });
}

grpc::Status Service::Stop(grpc::ServerContext *context, const v1::StopRequest *request,
                           v1::Empty * /*response*/) {
  if (request->only_if_idle() && !lifetime_.hasBeenIdleFor({}))
    return {grpc::FAILED_PRECONDITION, "another call is running"};
  return runAuthorized("Stop", *context, Role::Owner, [&] { lifetime_.requestStop(); });
}

} // namespace postlink::server
