// postlink in the place of llvm-spirv, opencl-aot and ocloc.
#pragma once

#include "proto/config/settings.h"
#include "proto/tool_descriptor.h"

#include <llvm/ADT/ArrayRef.h>

namespace postlink::client {

int backendShim(const ToolDescriptor &tool, llvm::ArrayRef<std::string> arguments,
                const Settings &settings);

} // namespace postlink::client
