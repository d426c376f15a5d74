// Runs an external tool in the daemon.
#pragma once

#include "client/rpc/request.h"
#include "client/toolchain/tool_command.h"

namespace postlink::client {

// Runs a back end on each input file, in parallel and cached, and writes the output files.
llvm::Error runBackend(const v1::Backend &backend, llvm::ArrayRef<std::string> inputs,
                       llvm::ArrayRef<std::string> outputs, Session &session);

} // namespace postlink::client
