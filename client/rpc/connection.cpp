#include "client/rpc/connection.h"

#include "proto/support/build_id.h"
#include "proto/support/execution_context.h"
#include "proto/support/failure.h"
#include "proto/support/limits.h"

#include <grpc/grpc.h>
#include <grpcpp/create_channel_posix.h>
#include <llvm/Support/BuryPointer.h>
#include <llvm/Support/FileSystem.h>

using namespace llvm;
using namespace std::chrono_literals;

namespace postlink::client {
namespace {

enum class Stopping : uint8_t { AfterItsJobs, OnlyIfIdle };

std::shared_ptr<Connection::Stub> createStub(FileDescriptor socket) {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(maxMessageBytes);
  arguments.SetInt(GRPC_ARG_ENABLE_CHANNELZ, 0);
  // A job may be silent for hours, so only pings can tell a busy daemon from a frozen one.
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, keepaliveMilliseconds);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 4 * keepaliveMilliseconds);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  // Never undone: shutting the library down takes longer than a whole cached call.
  grpc_init();
  return v1::Postlink::NewStub(
      grpc::CreateCustomInsecureChannelFromFd("localhost", socket.release(), arguments));
}

grpc::Status getCapabilities(const std::string &directory, StringRef contextId,
                             v1::Capabilities &capabilities) {
  FileDescriptor socket = connectToDaemon(directory, contextId);
  if (!socket)
    return {grpc::UNAVAILABLE, "no daemon is running"};
  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + 5s);
  return createStub(std::move(socket))->GetCapabilities(&context, {}, &capabilities);
}

// Whether the daemon died or stopped, so that another attempt may succeed. A call that reaches a
// stopping server is cancelled.
bool wasDisconnected(const grpc::Status &status, const std::string &directory,
                     StringRef contextId) {
  // Pings time out if the daemon is frozen, but also if this process was suspended.
  if (v1::Capabilities capabilities; StringRef(status.error_message()).contains("keepalive"))
    return getCapabilities(directory, contextId, capabilities).error_code() !=
           grpc::DEADLINE_EXCEEDED;
  return is_contained({grpc::UNAVAILABLE, grpc::CANCELLED}, status.error_code());
}

// Waits until the daemon has exited. Returns whether it was running.
Expected<bool> stopDaemon(const std::string &directory, StringRef contextId, Stopping when) {
  FileDescriptor socket = connectToDaemon(directory, contextId);
  bool wasRunning = static_cast<bool>(socket);
  pid_t stopped = getPeer(socket).pid;
  if (wasRunning) {
    grpc::ClientContext context;
    setShortDeadline(context);
    v1::StopRequest request;
    request.set_only_if_idle(when == Stopping::OnlyIfIdle);
    v1::Empty response;
    if (grpc::Status status = createStub(std::move(socket))->Stop(&context, request, &response);
        !status.ok() && !wasDisconnected(status, directory, contextId))
      return createStringError("cannot stop the daemon: " + status.error_message());
  }

  // A daemon holds its lock until it has written everything and exited.
  std::string lockPath = pathIn(directory, getDaemonFiles(contextId).lock);
  for (auto deadline = std::chrono::steady_clock::now() + 30s; sys::fs::exists(lockPath);) {
    if (!errorToBool(lockFile(lockPath, 100ms).takeError()))
      break;
    // Another client has started the next one already.
    if (FileDescriptor next = connectToDaemon(directory, contextId);
        next && getPeer(next).pid != stopped)
      break;
    if (std::chrono::steady_clock::now() > deadline)
      return createStringError("the daemon will stop when its running jobs are done");
  }
  return wasRunning;
}

} // namespace

void setShortDeadline(grpc::ClientContext &context) {
  context.set_deadline(std::chrono::system_clock::now() + 30s);
}

Expected<std::shared_ptr<Connection::Stub>> Connection::getStub(Expecting expecting) {
  std::scoped_lock lock(mutex_);
  if (!stub_) {
    Expected<FileDescriptor> socket = connectOrStart(settings_, expecting, startedDaemon_);
    if (!socket)
      return makeFallbackError(v1::FALLBACK_DAEMON_UNAVAILABLE, toString(socket.takeError()));
    stub_ = createStub(std::move(*socket));
  }
  return stub_;
}

void Connection::prepareForLink() { consumeError(getStub(Expecting::Link).takeError()); }

Connection::~Connection() {
  // The process is about to end, and closing a channel can take milliseconds.
  if (!startedDaemon_ || settings_.lastingDaemon) {
    BuryPointer(std::make_unique<std::shared_ptr<Stub>>(std::move(stub_)));
    return;
  }
  // A stopping daemon waits for its connections to close.
  stub_.reset();
  // If it serves another link, it ends by itself after that.
  consumeError(stopDaemon(settings_.dir, getOwnContextId(), Stopping::OnlyIfIdle).takeError());
}

void Connection::dropStub(const std::shared_ptr<Stub> &broken) {
  std::scoped_lock lock(mutex_);
  if (stub_ == broken)
    stub_.reset();
}

Error Connection::call(Attempt attempt) {
  constexpr int maxAttempts = 3;
  grpc::Status status;
  for (int count = 0; count < maxAttempts; ++count) {
    Expected<std::shared_ptr<Stub>> stub = getStub();
    if (!stub)
      return stub.takeError();
    grpc::ClientContext context;
    context.AddMetadata(buildHeader, buildId().str());
    status = attempt(**stub, context);
    if (status.ok())
      return Error::success();

    dropStub(std::exchange(*stub, nullptr));
    if (status.error_code() == grpc::ABORTED)
      consumeError(
          stopDaemon(settings_.dir, getOwnContextId(), Stopping::AfterItsJobs).takeError());
    else if (!wasDisconnected(status, settings_.dir, getOwnContextId()))
      break;
  }
  return makeFallbackError(v1::FALLBACK_DAEMON_UNAVAILABLE,
                           "the call to the daemon failed: " + status.error_message() +
                               " (its log is " + pathIn(settings_.dir, file_name::log) + ")");
}

Error Connection::callAboutCache(Attempt attempt) {
  std::shared_ptr<Stub> responsive;
  for (const std::string &contextId : listDaemonContexts(settings_.dir)) {
    FileDescriptor socket;
    if (contextId == getOwnContextId() || !(socket = connectToDaemon(settings_.dir, contextId)))
      continue;
    // This call makes a daemon write its entries and counters.
    std::shared_ptr<Stub> stub = createStub(std::move(socket));
    grpc::ClientContext context;
    setShortDeadline(context);
    if (v1::Stats stats; stub->GetStats(&context, {}, &stats).ok())
      responsive = std::move(stub);
  }
  // A new daemon would evict down to this process's max_size, which may be far below a node's.
  if (responsive && !connectToDaemon(settings_.dir, getOwnContextId())) {
    std::scoped_lock lock(mutex_);
    stub_ = std::move(responsive);
  }
  return call(attempt);
}

std::optional<v1::Capabilities> Connection::queryRunningDaemon() {
  v1::Capabilities capabilities;
  return getCapabilities(settings_.dir, getOwnContextId(), capabilities).ok()
             ? std::optional(capabilities)
             : std::nullopt;
}

Expected<bool> Connection::stopAllDaemons() {
  bool wasAnyRunning = false;
  Error errors = Error::success();
  for (const std::string &contextId : listDaemonContexts(settings_.dir)) {
    Expected<bool> wasRunning = stopDaemon(settings_.dir, contextId, Stopping::AfterItsJobs);
    wasAnyRunning |= wasRunning && *wasRunning;
    errors = joinErrors(std::move(errors), wasRunning.takeError());
  }
  if (errors)
    return errors;
  return wasAnyRunning;
}

} // namespace postlink::client
