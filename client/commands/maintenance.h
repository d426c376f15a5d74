// `postlink cache`
#pragma once

#include "client/rpc/session.h"

namespace postlink::client {

// Verifying fails if it finds damage, though it also removes it.
llvm::Error maintainCache(const v1::MaintenanceRequest &request, Session &session);

} // namespace postlink::client
