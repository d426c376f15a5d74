// Reads the images out of an executable or a shared library. The layouts are in wrapper_object.h.
#pragma once

#include "proto/postlink.pb.h"

#include <llvm/Support/Error.h>

namespace postlink::client {

struct EmbeddedImage {
  std::string target;
  std::string compileOptions;
  std::string linkOptions;
  // With its code, entry points and properties.
  v1::Image image;
};

llvm::Expected<std::vector<EmbeddedImage>> readEmbeddedImages(llvm::StringRef program);

// Also for an object. It reads only the section headers.
bool hasEmbeddedImages(llvm::StringRef file);

} // namespace postlink::client
