// Opens and closes the daemon's socket and, on a farm, its TCP port.
#pragma once

#include "server/daemon/daemon.h"
#include "server/daemon/lifetime.h"

#include <grpcpp/grpcpp.h>

namespace postlink::server {

// Fails if the options do not allow listening on their address.
llvm::Expected<std::shared_ptr<grpc::ServerCredentials>>
tcpCredentials(const DaemonOptions &options);

// With no credentials, only on the socket.
llvm::Expected<std::unique_ptr<grpc::Server>>
listen(const DaemonOptions &options, const std::shared_ptr<grpc::ServerCredentials> &credentials,
       grpc::Service &service);

// Returns when the running jobs are done.
void shutDown(grpc::Server &server, Lifetime &lifetime);

} // namespace postlink::server
