// Gives a file its name only once it is whole, so that no reader sees a part of it, and a file that
// is a hard link is replaced and not changed. "-" is the standard output.
#pragma once

#include <llvm/Support/Error.h>

namespace postlink::client {

llvm::Error replaceFile(const std::string &path,
                        llvm::function_ref<void(llvm::raw_ostream &)> write);

inline llvm::Error replaceFile(const std::string &path, llvm::StringRef content) {
  return replaceFile(path, [&](llvm::raw_ostream &out) { out << content; });
}

// Replaces `path` with a copy of `source` that has the same permissions.
llvm::Error replaceWithCopy(const std::string &path, const std::string &source);

// Not a device, a link or a folder that stands at the path.
void removeOutput(const std::string &path);

} // namespace postlink::client
