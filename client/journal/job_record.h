// What the journal keeps of one job.
#pragma once

#include "proto/record.pb.h"

#include <llvm/ADT/ArrayRef.h>

namespace postlink::client {

record::Job::Image noteOf(const v1::Image &image);

// `images` are the notes of all the job's images.
record::Job recordOf(const v1::Job &job, llvm::ArrayRef<std::string> inputNames,
                     const v1::Outcome &outcome, llvm::ArrayRef<record::Job::Image> images);

} // namespace postlink::client
