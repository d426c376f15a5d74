// What each ahead-of-time target offers, as DPC++ 2025.3 knows it. An image that needs more is left
// out of that target's table, because its compiler would reject it.
#pragma once

#include "proto/postlink.pb.h"

#include <llvm/ADT/StringRef.h>

namespace postlink::server {

// True for a target that is not known.
bool canRun(llvm::StringRef target, const v1::Image &image);

} // namespace postlink::server
