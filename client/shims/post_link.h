// postlink in the place of sycl-post-link.
#pragma once

#include "proto/config/settings.h"

namespace postlink::client {

int postLinkShim(llvm::ArrayRef<std::string> arguments, const Settings &settings);

} // namespace postlink::client
