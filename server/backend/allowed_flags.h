// The flags that a caller may give to a listed toolchain: those that DPC++'s driver passes, and
// options of the device compilers that name no file.
#pragma once

#include "proto/tool_descriptor.h"

#include <optional>

namespace postlink::server {

// The first argument that is not allowed.
std::optional<std::string> findForbiddenArgument(const ToolDescriptor &tool,
                                                 const v1::Backend &backend);

} // namespace postlink::server
