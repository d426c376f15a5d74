#include "server/daemon/endpoint.h"

#include <llvm/Support/FileSystem.h>

#include <unistd.h>

using namespace llvm;
using namespace std::chrono_literals;

namespace postlink::server {

Expected<Endpoint> Endpoint::acquire(StringRef contextId, std::chrono::milliseconds timeout) {
  if (Error error = prepareDirectory(file_name::daemons))
    return error;
  DaemonFiles files = getDaemonFiles(contextId);
  Expected<FileDescriptor> lock = lockFile(files.lock, timeout);
  if (!lock)
    return lock.takeError();
  // gRPC replaces only a socket, and a copy of the directory may have another type of file there.
  unlink(files.socket.c_str());

  // Every container and batch job leaves the files of one context.
  for (const std::string &otherId : listDaemonContexts(".")) {
    DaemonFiles other = getDaemonFiles(otherId);
    if (auto unused = expectedToOptional(lockFile(other.lock, 0s))) {
      unlink(other.socket.c_str());
      unlink(other.lock.c_str());
    }
  }
  return Endpoint(std::move(files), std::move(*lock));
}

void Endpoint::claimDefaultSocket() {
  if (defaultSocketLock_ ||
      errorToBool(lockFile(file_name::daemonLock, 0s).moveInto(defaultSocketLock_)))
    return;
  unlink(file_name::socket);
  std::ignore = symlink(files_.socket.c_str(), file_name::socket);
}

void Endpoint::removeDefaultSocket() const {
  if (defaultSocketLock_)
    unlink(file_name::socket);
}

bool Endpoint::isReachable() const {
  return sys::fs::exists(defaultSocketLock_ ? file_name::socket : files_.socket);
}

} // namespace postlink::server
