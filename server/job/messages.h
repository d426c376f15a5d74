// An action knows its inputs only by content, so its failure says "<input>" or "<image>". These
// put in what the job knows.
#pragma once

#include "proto/postlink.pb.h"

#include <llvm/Support/Error.h>

namespace postlink::server {

llvm::Error makeInputError(v1::Failure failure, uint32_t input);

// An image that was not linked here is the job's input of the same number.
llvm::Error makeImageError(v1::Failure failure, const v1::Image &image, bool wasLinked);

} // namespace postlink::server
