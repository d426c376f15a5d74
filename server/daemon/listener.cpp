#include "server/daemon/listener.h"

#include "proto/support/address.h"
#include "proto/support/execution_context.h"
#include "proto/support/files.h"
#include "proto/support/limits.h"
#include "server/process/ticker.h"

#include <grpc/grpc.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>

using namespace llvm;
using namespace std::chrono_literals;

namespace postlink::server {

Expected<std::shared_ptr<grpc::ServerCredentials>> tcpCredentials(const DaemonOptions &options) {
  if (!hostOf(options.listen))
    return createStringError("--listen needs HOST:PORT, not '" + options.listen + "'");
  if (!isLoopback(options.listen) &&
      (options.certificateFile.empty() || options.accessFile.empty()))
    return createStringError("listening on " + options.listen +
                             " needs --tls-cert, --tls-key and --access");
  if (options.certificateFile.empty())
    return grpc::InsecureServerCredentials();

  // A caller with a token needs no certificate, so one is checked but not required.
  grpc::SslServerCredentialsOptions tls(options.clientCaFile.empty()
                                            ? GRPC_SSL_DONT_REQUEST_CLIENT_CERTIFICATE
                                            : GRPC_SSL_REQUEST_CLIENT_CERTIFICATE_AND_VERIFY);
  auto &own = tls.pem_key_cert_pairs.emplace_back();
  if (Error error = readFiles({{options.certificateFile, own.cert_chain},
                               {options.keyFile, own.private_key},
                               {options.clientCaFile, tls.pem_root_certs}}))
    return error;
  return grpc::SslServerCredentials(tls);
}

Expected<std::unique_ptr<grpc::Server>>
listen(const DaemonOptions &options, const std::shared_ptr<grpc::ServerCredentials> &credentials,
       grpc::Service &service) {
  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  std::string socketPath = getDaemonFiles(options.contextId).socket;
  grpc::ServerBuilder builder;
  builder.AddListeningPort("unix:" + socketPath, grpc::InsecureServerCredentials());
  if (credentials) {
    builder.AddListeningPort(options.listen, credentials);
    // A call takes a thread and buffers before its caller is identified, and gRPC sets no limit by
    // itself.
    constexpr int spareThreads = 256;
    builder.SetResourceQuota(
        grpc::ResourceQuota()
            .SetMaxThreads(static_cast<int>(std::min(options.maxJobs, 1U << 20)) + spareThreads)
            .Resize(std::max(options.settings.memory / 4, uint64_t{4} * maxMessageBytes)));
  }
  builder.SetMaxReceiveMessageSize(maxMessageBytes);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS,
                             keepaliveMilliseconds / 2);
  // A client that is suspended or cut off would hold its job, and so the daemon, for hours.
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, 12 * keepaliveMilliseconds);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 12 * keepaliveMilliseconds);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  // Or a second daemon would share the port without a word.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  builder.RegisterService(&service);
  if (std::unique_ptr<grpc::Server> server = builder.BuildAndStart())
    return server;
  return createStringError("cannot listen on " + pathIn(options.settings.dir, socketPath) +
                           (options.listen.empty() ? "" : " and " + options.listen));
}

// gRPC waits for every open call, also a health watch or a reflection stream that never ends.
void shutDown(grpc::Server &server, Lifetime &lifetime) {
  server.GetHealthCheckService()->Shutdown();
  std::jthread canceller = startTicker(250ms, [&] {
    // The last job's answer needs a moment to leave.
    if (lifetime.hasBeenIdleFor(1s))
      grpc_server_cancel_all_calls(server.c_server());
  });
  server.Shutdown();
}

} // namespace postlink::server
