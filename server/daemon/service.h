// The calls of postlink.proto.
#pragma once

#include "server/daemon/access_controller.h"
#include "server/daemon/daemon.h"
#include "server/daemon/grpc_caller.h"
#include "server/daemon/lifetime.h"
#include "server/daemon/metrics.h"
#include "server/job/job.h"

namespace postlink::server {

class Service final : public v1::Postlink::Service {
public:
  Service(Services services, AccessController &accessController, Metrics &metrics,
          Lifetime &lifetime, const DaemonOptions &options)
      : services_(services), accessController_(accessController), metrics_(metrics),
        lifetime_(lifetime), options_(options) {}

  grpc::Status Run(grpc::ServerContext *context, RunStream *stream) override;
  grpc::Status GetCapabilities(grpc::ServerContext *context, const v1::Empty *request,
                               v1::Capabilities *capabilities) override;
  grpc::Status GetStats(grpc::ServerContext *context, const v1::StatsRequest *request,
                        v1::Stats *stats) override;
  grpc::Status MaintainCache(grpc::ServerContext *context, const v1::MaintenanceRequest *request,
                             v1::MaintenanceResult *result) override;
  grpc::Status Stop(grpc::ServerContext *context, const v1::StopRequest *request,
                    v1::Empty *response) override;

private:
  // Returns what to say of the job in the log.
  llvm::Expected<std::string> serveJob(grpc::ServerContext &context, RunStream &stream,
                                       const Principal &principal);
  // Runs `work` for a caller who has at least this role.
  grpc::Status runAuthorized(llvm::StringRef call, grpc::ServerContext &context, Role minRole,
                             llvm::function_ref<void()> work);
  void countReportedFallbacks();

  Services services_;
  AccessController &accessController_;
  Metrics &metrics_;
  Lifetime &lifetime_;
  const DaemonOptions &options_;
  std::mutex fallbacksMutex_;
};

} // namespace postlink::server
