// Converts between the protocol's messages and the pipeline's own types.
#pragma once

#include "passes/link/resolve.h"
#include "passes/pipeline.h"
#include "proto/postlink.pb.h"

namespace postlink::server {

passes::Options optionsFrom(const v1::Options &message, bool linksManyInputs);
passes::LinkTree treeFrom(const v1::LinkTree &message);

// Fills in all but the image's place and code.
void describeIn(v1::Image &message, const passes::FinishedImage &image);
v1::Failure failureFrom(llvm::Error error);

} // namespace postlink::server
