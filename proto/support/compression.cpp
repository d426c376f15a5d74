#include "proto/support/compression.h"

#include <llvm/Support/ErrorHandling.h>

#include <memory>
#include <zstd.h>

namespace postlink {

// Each thread keeps its contexts: making one costs more than a small frame does.

std::string compress(llvm::StringRef content, int level) {
  thread_local std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(),
                                                                            ZSTD_freeCCtx);
  std::string frame(ZSTD_compressBound(content.size()), '\0');
  size_t size = ZSTD_compressCCtx(context.get(), frame.data(), frame.size(), content.begin(),
                                  content.size(), level);
  if (ZSTD_isError(size) != 0)
    llvm::report_bad_alloc_error(ZSTD_getErrorName(size));
  frame.resize(size);
  return frame;
}

std::optional<std::string> decompress(llvm::StringRef frame, uint64_t limit) {
  thread_local std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(),
                                                                            ZSTD_freeDCtx);
  // A block of 128 KiB takes four bytes or more, so a larger claim is false.
  constexpr uint64_t bestRatio = 32768;
  uint64_t size = ZSTD_getFrameContentSize(frame.begin(), frame.size());
  if (size > limit || size > frame.size() * bestRatio)
    return std::nullopt;
  std::string content(size, '\0');
  if (ZSTD_decompressDCtx(context.get(), content.data(), size, frame.begin(), frame.size()) != size)
    return std::nullopt;
  return content;
}

} // namespace postlink
