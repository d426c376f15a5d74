#pragma once

#include "proto/digest.h"

#include <memory>

namespace postlink::cache {

using Bytes = std::shared_ptr<const std::string>;

inline Bytes share(std::string bytes) {
  return std::make_shared<const std::string>(std::move(bytes));
}

// Content by name, with its bytes if they are in memory.
struct Blob {
  BlobId id;
  Bytes bytes;

  static Blob of(std::string content) { return {BlobId::of(content), share(std::move(content))}; }
};

} // namespace postlink::cache
