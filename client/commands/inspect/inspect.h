// `postlink inspect`
#pragma once

#include "client/rpc/session.h"

namespace postlink::client {

struct InspectOptions {
  std::vector<std::string> paths;
  bool json = false;
};

llvm::Error inspect(const InspectOptions &options, Session &session);

} // namespace postlink::client
