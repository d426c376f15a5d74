// The driver's llvm-foreach starts a back end once for each image, by default one at a time, and
// spins on a core for as long as it has more to start. Nothing reads the outputs until it ends.
//
// So each shim only notes its files and exits, and the last to do so has them all done in one job,
// in parallel, while llvm-foreach sleeps. The notes are a file in the driver's temporary folder:
//
//   how many shims have yet to come (8 bytes), then each one's input and output, ending in NUL
#pragma once

#include "client/toolchain/tool_command.h"

#include <llvm/Support/Error.h>

#include <string>
#include <vector>

namespace postlink::client {

// The files that this shim must do: none, all of the batch, or its own if there is no batch.
// The first shim's `mayBatch` decides for all.
llvm::Expected<std::vector<BackendFiles>> joinBatch(const BackendFiles &own, bool mayBatch);

} // namespace postlink::client
