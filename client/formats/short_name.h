// Names for people. In full, a kernel's name holds every parameter of each function around it.
#pragma once

#include <llvm/ADT/StringRef.h>

namespace postlink::client {

// Such as "norm<float>::'lambda'::'lambda0'". Also takes the names of properties.
std::string shortName(llvm::StringRef symbol);

} // namespace postlink::client
