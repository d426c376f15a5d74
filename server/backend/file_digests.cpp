#include "server/backend/file_digests.h"

#include "proto/support/files.h"

#include <llvm/Support/BLAKE3.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/Parallel.h>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

using namespace llvm;
using namespace std::chrono_literals;

namespace postlink::server {
namespace {

// In pieces, so that a large file keeps every core busy.
Expected<Digest> hashFile(const std::string &path) {
  constexpr size_t pieceBytes = size_t{4} << 20;
  FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status{};
  if (!file || fstat(file.get(), &status) != 0)
    return fileError("read", path, errnoAsErrorCode());
  std::vector<BLAKE3Result<>> pieces((status.st_size / pieceBytes) + 1);
  std::atomic<int> cause = 0;
  parallelFor(0, pieces.size(), [&](size_t piece) {
    BLAKE3 hash;
    std::array<uint8_t, size_t{128} << 10> buffer;
    for (size_t done = 0; done < pieceBytes;) {
      ssize_t size = pread(file.get(), buffer.data(), std::min(buffer.size(), pieceBytes - done),
                           static_cast<off_t>((piece * pieceBytes) + done));
      if (size < 0)
        cause = errno;
      if (size <= 0)
        break;
      hash.update(ArrayRef(buffer).take_front(size));
      done += size;
    }
    pieces[piece] = hash.final();
  });
  if (cause != 0)
    return fileError("read", path, {cause, std::generic_category()});
  return Digest::of(
      {reinterpret_cast<const char *>(pieces.data()), pieces.size() * Digest::length});
}

} // namespace

std::optional<Digest> digestFileStatuses(ArrayRef<std::string> paths) {
  std::string statuses;
  for (const std::string &path : paths) {
    struct stat status{};
    if (stat(path.c_str(), &status) != 0) {
      statuses += "absent\n";
      continue;
    }
    auto changeTime = std::chrono::seconds(status.st_ctim.tv_sec) +
                      std::chrono::nanoseconds(status.st_ctim.tv_nsec);
    auto tick = status.st_ctim.tv_nsec == 0 ? 2000ms : 20ms;
    if (std::chrono::abs(std::chrono::system_clock::now().time_since_epoch() - changeTime) < tick)
      return std::nullopt;
    statuses += formatv("{0} {1} {2} {3}\n", status.st_dev, status.st_ino, status.st_size,
                        changeTime.count());
  }
  return Digest::of(statuses);
}

Expected<Digest> digestFile(const std::string &path, cache::Store &store) {
  constexpr uint64_t minCachedBytes = uint64_t{16} << 10;
  uint64_t size = 0;
  std::optional<Digest> status;
  if (!sys::fs::file_size(path, size) && size >= minCachedBytes)
    status = digestFileStatuses(path);
  if (!status)
    return hashFile(path);

  cache::Key key{cache::Kind::Result, Digest::of("file digest " + status->hex())};
  if (cache::Bytes stored = store.get(key))
    if (std::optional<Digest> digest = Digest::fromBytes(*stored))
      return *digest;
  Expected<Digest> digest = hashFile(path);
  if (digest && status == digestFileStatuses(path))
    store.put(key, cache::share(digest->bytes().str()));
  return digest;
}

} // namespace postlink::server
