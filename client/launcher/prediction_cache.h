// One entry of the prediction cache: what a link stores for the next one to speculate on.
//
//   file = checksum (32 bytes), zstd frame
//
// The checksum covers the key, so any number of keys can share 1,024 files.
#pragma once

#include "proto/digest.h"

#include <llvm/ADT/ArrayRef.h>

namespace postlink::client {

class PredictionCacheEntry {
public:
  // The key also holds this build and the working directory.
  PredictionCacheEntry(llvm::StringRef dir, llvm::ArrayRef<std::string> key);

  // Nothing if it is absent or damaged.
  std::optional<std::string> read() const;
  bool write(llvm::StringRef content) const;
  bool remove() const;

private:
  bool hasPrivateDirectory() const;
  Digest computeChecksum(llvm::StringRef frame) const;

  std::string dir_;
  Digest key_;
  std::string path_;
};

} // namespace postlink::client
