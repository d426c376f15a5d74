// Makes the driver's host link runnable without the driver.
#pragma once

#include "client/formats/device_code.h"
#include "client/toolchain/job.h"

namespace postlink::client {

// The bundler copies each object to strip its device code. The host linker drops those sections by
// itself, so it is given the objects as they are.
void linkObjectsInPlace(std::vector<Job> &jobs, ObjectReader &objects);

// Writes the files that the driver would have written while it planned. Fails with
// FALLBACK_UNKNOWN_JOB if the link reads one that is not known here.
llvm::Error writeDriverFiles(llvm::ArrayRef<Job> jobs, llvm::StringRef scratch);

} // namespace postlink::client
