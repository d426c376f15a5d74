// A link as a timeline in Chrome's trace format, which Perfetto opens.
#pragma once

#include "proto/record.pb.h"

#include <llvm/Support/raw_ostream.h>

namespace postlink::client {

void writeTrace(const record::Link &link, llvm::raw_ostream &out);

} // namespace postlink::client
