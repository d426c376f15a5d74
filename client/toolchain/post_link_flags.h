// The command line of DPC++ 2025.3's sycl-post-link.
#pragma once

#include "client/formats/table_writer.h"

namespace postlink::client {

struct PostLinkFlags {
  std::string program;
  std::string input;
  v1::Options options;
  // The flags that shape the images, as the real tool takes them.
  std::vector<std::string> behaviour;
  TableLayout layout;
  // Without -o, an input that nothing changes is not written again.
  bool outputWasNamed = false;
  std::optional<std::string> deviceLibraryFolder;
};

// `arguments` starts with the program. A flag that is unknown here fails with a fallback reason,
// since the toolchain's tool may know it. Errors are complete lines.
llvm::Expected<PostLinkFlags> parsePostLinkFlags(llvm::ArrayRef<std::string> arguments);

} // namespace postlink::client
