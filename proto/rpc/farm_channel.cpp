#include "proto/rpc/farm_channel.h"

#include "proto/support/address.h"
#include "proto/support/limits.h"

#include <grpcpp/create_channel.h>
#include <llvm/Support/MemoryBuffer.h>

using namespace llvm;

namespace postlink {

Expected<std::shared_ptr<v1::Postlink::Stub>> connectToFarm(const v1::Farm &farm) {
  if (!hostOf(farm.address()))
    return createStringError("'" + farm.address() + "' is not HOST:PORT");
  grpc::SslCredentialsOptions tls;
  // The message has no path, since a user may have put a secret in its place.
  for (const auto &[setting, path, content] :
       {std::tuple("remote_ca", farm.ca_file(), &tls.pem_root_certs),
        {"remote_cert", farm.certificate_file(), &tls.pem_cert_chain},
        {"remote_key", farm.key_file(), &tls.pem_private_key}}) {
    if (path.empty())
      continue;
    auto file = MemoryBuffer::getFile(path);
    if (!file)
      return createStringError(Twine("cannot read the file that ") + setting +
                               " names: " + file.getError().message());
    *content = (*file)->getBuffer();
  }
  if (tls.pem_cert_chain.empty() != tls.pem_private_key.empty())
    return createStringError("a client certificate needs both remote_cert and remote_key");
  bool isPlain =
      isLoopback(farm.address()) && tls.pem_root_certs.empty() && tls.pem_cert_chain.empty();

  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(maxMessageBytes);
  // Or a new channel would inherit the back-off of the one that it replaces.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 200);
  // A small window would cost a round trip for each part of a large result. gRPC's own estimate
  // soon takes over, from 4 MiB up; with that turned off, the connection's window stays at 64 KiB.
  arguments.SetInt(GRPC_ARG_HTTP2_STREAM_LOOKAHEAD_BYTES, 16 << 20);
  if (isLoopback(farm.address()))
    arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  return v1::Postlink::NewStub(grpc::CreateCustomChannel(
      "dns:///" + farm.address(),
      isPlain ? grpc::InsecureChannelCredentials() : grpc::SslCredentials(tls), arguments));
}

void showToken(const v1::Farm &farm, grpc::ClientContext &context) {
  if (!farm.token().empty())
    context.AddMetadata("authorization", "Bearer " + farm.token());
}

} // namespace postlink
