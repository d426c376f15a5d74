#include "server/daemon/daemon.h"

#include "proto/support/build_id.h"
#include "proto/support/files.h"
#include "proto/support/temporary_directory.h"
#include "server/daemon/endpoint.h"
#include "server/daemon/listener.h"
#include "server/daemon/service.h"
#include "server/daemon/warm_up.h"
#include "server/process/ticker.h"

#include <grpc/grpc.h>
#include <llvm/Support/FileSystem.h>
#include <spdlog/sinks/rotating_file_sink.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <csignal>
#include <sys/stat.h>
#include <unistd.h>

using namespace llvm;
using namespace std::chrono_literals;

namespace postlink::server {
namespace {

void startLogging(const DaemonOptions &options) {
  if (!options.background) {
    spdlog::set_default_logger(spdlog::stderr_logger_mt("postlinkd"));
    return;
  }
  constexpr size_t largestLog = size_t{1} << 20;
  // What workers and gRPC print goes to the same file.
  spdlog::file_event_handlers handlers;
  handlers.after_open = [](const spdlog::filename_t &, std::FILE *file) {
    dup2(fileno(file), STDERR_FILENO);
  };
  spdlog::set_default_logger(spdlog::rotating_logger_mt(
      "postlinkd", pathIn(options.settings.dir, file_name::log), largestLog, 1, false, handlers));
  spdlog::flush_on(spdlog::level::info);
}

// Must come before any other thread starts, so that they all inherit the mask.
void stopOnSignals(Lifetime &lifetime) {
  std::signal(SIGPIPE, SIG_IGN);
  // Past a limit on file size, a write must fail like one to a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
  std::signal(SIGCHLD, SIG_DFL);
  sigset_t signals;
  sigemptyset(&signals);
  for (int number : {SIGTERM, SIGINT, SIGHUP})
    sigaddset(&signals, number);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::thread([signals, &lifetime] {
    int number = 0;
    sigwait(&signals, &number);
    lifetime.requestStop();
  }).detach();
}

Error serve(const DaemonOptions &options, Endpoint &endpoint, Lifetime &lifetime) {
  const Settings &settings = options.settings;
  // First, so that no port opens for a daemon that may not listen.
  std::shared_ptr<grpc::ServerCredentials> credentials;
  if (!options.listen.empty())
    if (Error error = tcpCredentials(options).moveInto(credentials))
      return error;
  // By a relative path, so that a daemon whose directory was deleted leaves the next one's alone.
  cache::Store store("cache", settings.maxSize);
  std::optional<cache::SharedStore> sharedStore;
  if (!options.storeUrl.empty()) {
    auto objects = cache::HttpObjects::open(options.storeUrl);
    if (!objects)
      return objects.takeError();
    sharedStore.emplace(std::move(*objects), store, options.storeIsReadOnly);
  }

  // A user's own link may take what it needs. A network caller's may not.
  Confinement confinement{.workerTimeout = settings.workerTimeout};
  if (!options.listen.empty()) {
    confinement.memory = settings.memory;
    confinement.toolTimeout = options.toolTimeout;
  }
  ActionCache actionCache(store, sharedStore ? &*sharedStore : nullptr);
  InFlightActions inFlightActions(actionCache);
  Fingerprints fingerprints(store);
  ListedToolchains toolchains(fingerprints);
  RemoteClients remoteClients(store);
  // After the others, so that its threads end before what they use.
  Scheduler scheduler({settings.jobs, settings.memory, confinement});
  Services services{store,        actionCache, inFlightActions, scheduler,
                    fingerprints, toolchains,  remoteClients};
  // Killed clients leave these, also in links that run no back end.
  std::thread([] { removeAbandonedDirectories(getSystemTemporaryDirectory()); }).detach();
  std::jthread warming;
  if (!options.expectedTool.empty())
    warming = std::jthread(
        [&] { warmUp(options.expectedTool, !settings.farm.address().empty(), services); });
  for (const std::string &prefix : options.toolchains)
    if (Error error = toolchains.addToolchain(prefix))
      return error;

  AccessController accessController({options.maxJobs, options.maxJobsPerSecond});
  if (!options.accessFile.empty())
    if (Error error = accessController.readAccessFile(options.accessFile))
      return error;
  Metrics metrics(store, scheduler);
  if (!options.metricsAddress.empty())
    if (Error error = metrics.serve(options.metricsAddress))
      return error;
  Service service(services, accessController, metrics, lifetime, options);
  Expected<std::unique_ptr<grpc::Server>> server = listen(options, credentials, service);
  if (!server)
    return server.takeError();

  endpoint.claimDefaultSocket();
  spdlog::info("postlinkd {} ({}) serves {} with {} jobs", version().str(), buildId().str(),
               settings.dir, settings.jobs);
  std::jthread watcher;
  if (options.background)
    watcher = startTicker(options.owner != 0 ? 50ms : 2s, [&] {
      bool isOrphan = options.owner != 0 && getppid() != options.owner;
      if (!endpoint.isReachable() || (isOrphan && lifetime.hasBeenIdleFor({})))
        lifetime.requestStop();
      endpoint.claimDefaultSocket();
    });
  lifetime.waitForEnd(options.background ? settings.idleTimeout : 0s);
  watcher = {};
  endpoint.removeDefaultSocket();
  spdlog::info("stopping once the running jobs are done");
  shutDown(**server, lifetime);
  return Error::success();
}

} // namespace

Error runDaemon(const DaemonOptions &options) {
  const Settings &settings = options.settings;
  setChildUmask(umask(S_IRWXG | S_IRWXO));
  if (Error error = prepareDirectory(settings.dir))
    return error;
  // A socket's path may have only 107 bytes, so it is named from within its directory.
  if (std::error_code code = sys::fs::set_current_path(settings.dir))
    return fileError("enter", settings.dir, code);
  // A daemon that is stopping releases its lock once its last job is done.
  Expected<Endpoint> endpoint = Endpoint::acquire(options.contextId, options.background ? 5s : 0s);
  if (!endpoint)
    return createStringError("another daemon may be serving '" + settings.dir +
                             "': " + toString(endpoint.takeError()));

  static Lifetime lifetime;
  stopOnSignals(lifetime);
  startLogging(options);
  // Never undone: after a large answer, shutting the library down takes up to ten seconds, and the
  // next daemon would give up waiting for the lock.
  grpc_init();
  return serve(options, *endpoint, lifetime);
}

} // namespace postlink::server
