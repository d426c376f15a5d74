// Finds the images in any file that a SYCL build makes.
#pragma once

#include "client/rpc/session.h"

namespace postlink::client {

struct InspectedImage {
  // Its file, or its target.
  std::string origin;
  // Of its code, if that is known.
  std::optional<uint64_t> size;
  v1::Image image;
};

// Only IR needs the daemon.
llvm::Expected<std::vector<InspectedImage>> loadImages(const std::string &path, Session &session);

} // namespace postlink::client
