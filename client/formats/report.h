// Tells the user of failures and warnings.
#pragma once

#include "proto/postlink.pb.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/Support/Error.h>

namespace postlink::client {

// Prints the failure, and returns the code to exit with.
int report(const v1::Failure &failure, llvm::StringRef program);
int report(llvm::Error error, llvm::StringRef program = "postlink");

// Prints what the job and its images have to say. `linked` names the program in warnings.
void printMessages(const v1::Outcome &outcome, llvm::ArrayRef<v1::Image> images,
                   llvm::StringRef linked);

} // namespace postlink::client
