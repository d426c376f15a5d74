// How a daemon, or `postlink doctor`, reaches a farm.
#pragma once

#include "proto/postlink.grpc.pb.h"

#include <llvm/Support/Error.h>

namespace postlink {

llvm::Expected<std::shared_ptr<v1::Postlink::Stub>> connectToFarm(const v1::Farm &farm);

void showToken(const v1::Farm &farm, grpc::ClientContext &context);

} // namespace postlink
