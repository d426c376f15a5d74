// Digests of a toolchain's files. The CPU runtime alone is 360 MB, so the digest of a large file is
// cached under its inode, size and change time. Thread-safe.
#pragma once

#include "cache/store.h"

namespace postlink::server {

// Changes whenever one of the files or directories does. Nothing if one changed so recently that it
// could change again within the same tick of the file system's clock.
std::optional<Digest> digestFileStatuses(llvm::ArrayRef<std::string> paths);

llvm::Expected<Digest> digestFile(const std::string &path, cache::Store &store);

} // namespace postlink::server
