#include "client/link/fallback.h"

#include "client/toolchain/shim_environment.h"
#include "proto/support/failure.h"
#include "proto/support/files.h"

#include <llvm/Support/WithColor.h>

#include <atomic>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

using namespace llvm;

namespace postlink::client {
namespace {

Error appendCount(v1::FallbackReason reason, const Settings &settings) {
  if (Error error = prepareDirectory(settings.dir))
    return error;
  std::string path = pathIn(settings.dir, file_name::fallbacks);
  FileDescriptor file(
      open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR));
  std::string line = v1::FallbackReason_Name(reason) + "\n";
  if (!file || write(file.get(), line.data(), line.size()) < 0)
    return fileError("write", path, errnoAsErrorCode());
  return Error::success();
}

void warnOnce(StringRef cause) {
  static std::atomic<bool> hasWarned;
  if (!hasWarned.exchange(true) && setMarker(Marker::WarningWasPrinted))
    WithColor::warning(errs(), "postlink")
        << "linking without the cache: " << cause.split('\n').first << '\n';
}

} // namespace

void countFallback(const v1::Failure &failure, Session &session) {
  session.journal().addFallback(failure);
  if (Error error = appendCount(failure.fallback_reason(), session.settings()))
    warnOnce(toString(std::move(error)));
  else if (failure.fallback_reason() == v1::FALLBACK_DAEMON_UNAVAILABLE)
    warnOnce(failure.message());
}

bool fallsBack(const v1::Failure &failure, Session &session) {
  if (session.settings().fallback == FallbackPolicy::Never)
    return false;
  if (!failure.has_fallback_reason())
    return !failure.from_backend() && !isReported(failure);
  countFallback(failure, session);
  return true;
}

void countRejectedInput(v1::Failure failure, Session &session) {
  if (failure.has_fallback_reason())
    return;
  failure.set_fallback_reason(v1::FALLBACK_REJECTED_INPUT);
  countFallback(failure, session);
}

} // namespace postlink::client
