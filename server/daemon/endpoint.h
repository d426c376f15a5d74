// A daemon's socket and locks in its directory, which must be the working directory. Each execution
// context has its own daemon there, and one of them also answers at the documented path `socket`.
#pragma once

#include "proto/support/execution_context.h"
#include "proto/support/files.h"

namespace postlink::server {

class Endpoint {
public:
  // Fails if the context's daemon is running, and does not exit within `timeout`.
  static llvm::Expected<Endpoint> acquire(llvm::StringRef contextId,
                                          std::chrono::milliseconds timeout);

  // Once the daemon listens. Does nothing while another daemon has that path.
  void claimDefaultSocket();
  void removeDefaultSocket() const;
  // False once a socket has been deleted.
  bool isReachable() const;

private:
  Endpoint(DaemonFiles files, FileDescriptor lock)
      : files_(std::move(files)), lock_(std::move(lock)) {}

  DaemonFiles files_;
  FileDescriptor lock_;
  FileDescriptor defaultSocketLock_;
};

} // namespace postlink::server
