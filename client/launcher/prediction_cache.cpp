#include "client/launcher/prediction_cache.h"

#include "client/formats/replace_file.h"
#include "proto/support/build_id.h"
#include "proto/support/compression.h"
#include "proto/support/files.h"
#include "proto/support/limits.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Endian.h>
#include <llvm/Support/FileSystem.h>

using namespace llvm;

namespace postlink::client {

PredictionCacheEntry::PredictionCacheEntry(StringRef dir, ArrayRef<std::string> key) : dir_(dir) {
  SmallString<256> workingDirectory;
  std::ignore = sys::fs::current_path(workingDirectory);
  key_ = Digest::of((buildId() + workingDirectory).str() + '\0' + join(key, StringRef("\0", 1)));
  constexpr unsigned fileCount = 1024;
  path_ = pathIn(pathIn(dir, file_name::hints),
                 Twine(support::endian::read16le(key_.bytes().begin()) % fileCount));
}

// An entry may hold commands to run, so nobody else may have written it.
bool PredictionCacheEntry::hasPrivateDirectory() const {
  return !errorToBool(prepareSubdirectory(dir_, file_name::hints).takeError());
}

Digest PredictionCacheEntry::computeChecksum(StringRef frame) const {
  return Digest::of((key_.bytes() + frame).str());
}

std::optional<std::string> PredictionCacheEntry::read() const {
  std::string stored =
      hasPrivateDirectory() ? expectedToOptional(readFile(path_)).value_or("") : "";
  StringRef frame = StringRef(stored).substr(Digest::length);
  return stored.starts_with(computeChecksum(frame).bytes()) ? decompress(frame, maxMessageBytes)
                                                            : std::nullopt;
}

bool PredictionCacheEntry::write(StringRef content) const {
  std::string frame = compress(content, fastCompression);
  return hasPrivateDirectory() &&
         !errorToBool(replaceFile(path_, computeChecksum(frame).bytes().str() + frame));
}

bool PredictionCacheEntry::remove() const { return !sys::fs::remove(path_); }

} // namespace postlink::client
