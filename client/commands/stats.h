// `postlink stats`
#pragma once

#include "client/rpc/session.h"

namespace postlink::client {

struct StatsOptions {
  bool json = false;
  bool zero = false;
};

llvm::Error showStats(const StatsOptions &options, Session &session);

// Such as "1.5 GiB".
std::string formatBytes(uint64_t bytes);

} // namespace postlink::client
