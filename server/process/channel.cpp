#include "server/process/channel.h"

#include "proto/support/limits.h"

#include <llvm/Support/Errno.h>

#include <array>
#include <bit>
#include <poll.h>
#include <sys/socket.h>

using namespace llvm;

namespace postlink::server {
namespace {

using Length = std::array<char, sizeof(uint64_t)>;

bool sendAll(int socket, StringRef bytes) {
  while (!bytes.empty()) {
    ssize_t sent =
        sys::RetryAfterSignal(-1, ::send, socket, bytes.begin(), bytes.size(), MSG_NOSIGNAL);
    if (sent <= 0)
      return false;
    bytes = bytes.drop_front(sent);
  }
  return true;
}

} // namespace

Expected<std::pair<Channel, FileDescriptor>> Channel::open(std::chrono::seconds timeout) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    return errorCodeToError(errnoAsErrorCode());
  Channel channel{FileDescriptor(ends[0])};
  channel.setTimeout(timeout);
  return std::pair(std::move(channel), FileDescriptor(ends[1]));
}

void Channel::setTimeout(std::chrono::seconds timeout) {
  timeval limit{.tv_sec = timeout.count()};
  for (int option : {SO_RCVTIMEO, SO_SNDTIMEO})
    setsockopt(socket_.get(), SOL_SOCKET, option, &limit, sizeof limit);
}

bool Channel::send(ArrayRef<StringRef> frames) {
  // Small frames go in one call, so that the reader wakes once.
  std::string pending;
  for (StringRef frame : frames) {
    auto length = std::bit_cast<Length>(uint64_t{frame.size()});
    pending.append(length.begin(), length.end());
    if (frame.size() < chunkBytes)
      pending += frame;
    else if (!sendAll(socket_.get(), std::exchange(pending, {})) || !sendAll(socket_.get(), frame))
      return false;
  }
  return sendAll(socket_.get(), pending);
}

bool Channel::isClosed() const {
  pollfd state{.fd = socket_.get()};
  return poll(&state, 1, 0) > 0;
}

bool Channel::receiveInto(char *data, size_t size) {
  for (size_t done = 0; done < size;) {
    ssize_t got =
        sys::RetryAfterSignal(-1, ::recv, socket_.get(), data + done, size - done, MSG_WAITALL);
    if (got <= 0)
      return false;
    done += got;
  }
  return true;
}

std::optional<std::string> Channel::receive() {
  Length length{};
  if (!receiveInto(length.data(), length.size()) || std::bit_cast<uint64_t>(length) > maxInputBytes)
    return std::nullopt;
  std::string frame(std::bit_cast<uint64_t>(length), '\0');
  if (!receiveInto(frame.data(), frame.size()))
    return std::nullopt;
  return frame;
}

} // namespace postlink::server
