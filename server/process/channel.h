// The socket between the daemon and a worker or a fork server. Each frame is a 64-bit length and
// that many bytes.
#pragma once

#include "proto/support/files.h"

#include <llvm/ADT/ArrayRef.h>

#include <optional>

namespace postlink::server {

class Channel {
public:
  explicit Channel(FileDescriptor socket) : socket_(std::move(socket)) {}

  // Ours, and the socket for the other side. A timeout of zero never passes.
  static llvm::Expected<std::pair<Channel, FileDescriptor>> open(std::chrono::seconds timeout);

  void setTimeout(std::chrono::seconds timeout);

  // Both fail when the other side is gone or a time limit on the socket has passed.
  bool send(llvm::ArrayRef<llvm::StringRef> frames);
  std::optional<std::string> receive();
  // Whether the other side is gone. Does not wait.
  bool isClosed() const;

private:
  bool receiveInto(char *data, size_t size);

  FileDescriptor socket_;
};

} // namespace postlink::server
