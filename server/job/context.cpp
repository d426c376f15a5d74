#include "server/job/context.h"

namespace postlink::server {

JobContext::JobContext(const v1::Job &request, const Services &shared, Caller &peer, Role peerRole)
    : job(request), services(shared), caller(peer), role(peerRole),
      blobs(job, services.store, caller),
      remoteClient(job.has_farm() ? services.remoteClients.getClient(job.farm()) : nullptr),
      workerExecutor_(services.scheduler, queue_, services.store),
      toolExecutor_(services.scheduler, queue_, services.store) {
  if (remoteClient)
    remoteExecutor_.emplace(*remoteClient, makeRemoteJob(), toolExecutor_, services.store);
}

ActionExecutor *JobContext::selectExecutor(const Action &action) {
  if (role == Role::ReadOnly)
    return nullptr;
  if (!action.tool)
    return &workerExecutor_;
  if (remoteExecutor_ && !action.isProbe)
    return &*remoteExecutor_;
  return &toolExecutor_;
}

void JobContext::pollExecutors() {
  if (remoteExecutor_)
    remoteExecutor_->poll();
}

v1::Job JobContext::makeRemoteJob() const {
  v1::Job remote;
  remote.set_salt(job.salt());
  remote.set_recompute(job.recompute());
  return remote;
}

} // namespace postlink::server
