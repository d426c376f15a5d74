// What the parts of one running job share.
#pragma once

#include "server/backend/listed_toolchains.h"
#include "server/execution/in_flight_actions.h"
#include "server/job/job_blobs.h"
#include "server/remote/remote_executor.h"

namespace postlink::server {

// What all the jobs of a daemon share.
struct Services {
  cache::Store &store;
  ActionCache &actionCache;
  InFlightActions &inFlightActions;
  Scheduler &scheduler;
  Fingerprints &fingerprints;
  ListedToolchains &toolchains;
  RemoteClients &remoteClients;
};

class JobContext {
public:
  JobContext(const v1::Job &request, const Services &shared, Caller &peer, Role peerRole);

  const v1::Job &job;
  const Services &services;
  Caller &caller;
  const Role role;
  JobBlobs blobs;
  // Null if the job names no farm.
  const std::shared_ptr<RemoteClient> remoteClient;
  // Not empty if builds are to write SPIR-V, as the translator does with these flags.
  google::protobuf::RepeatedPtrField<std::string> translatorFlags = job.link().translator_flags();
  // What is reported of this run only, and so is not cached.
  v1::Outcome report;

  // Null if the caller may only read the cache.
  ActionExecutor *selectExecutor(const Action &action);
  void pollExecutors();

  // With no inputs.
  v1::Job makeRemoteJob() const;

private:
  Scheduler::QueuePtr queue_ = Scheduler::createQueue();
  WorkerExecutor workerExecutor_;
  ToolExecutor toolExecutor_;
  std::optional<RemoteExecutor> remoteExecutor_;
};

} // namespace postlink::server
