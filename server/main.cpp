// postlinkd: the daemon.

#include "proto/support/build_id.h"
#include "proto/support/execution_context.h"
#include "server/daemon/daemon.h"

#include <CLI/CLI.hpp>
#include <llvm/Support/raw_ostream.h>

#include <filesystem>
#include <malloc.h>
#include <unistd.h>

using namespace postlink;

namespace {

int fail(llvm::Error error) {
  llvm::errs() << "postlinkd: " << toString(std::move(error)) << '\n';
  return 1;
}

void addFarmOptions(CLI::App &app, server::DaemonOptions &options) {
  CLI::App &farm = *app.add_option_group("A node of a farm");
  // The daemon changes its working directory.
  auto absolute = [](const std::string &path) { return std::filesystem::absolute(path).string(); };
  farm.add_option("--listen", options.listen,
                  "HOST:PORT. Any but a loopback address needs TLS and --access");
  farm.add_option("--toolchain", options.toolchains,
                  "A DPC++ prefix whose back ends callers may use")
      ->transform(absolute);
  farm.add_option("--store", options.storeUrl,
                  "The shared store: s3://BUCKET/PREFIX or an HTTP URL")
      ->envname("POSTLINK_STORE");
  farm.add_flag("--store-read-only", options.storeIsReadOnly, "Never write to it");
  CLI::Option *certificate = farm.add_option("--tls-cert", options.certificateFile,
                                             "This node's certificate chain, as PEM")
                                 ->transform(absolute);
  certificate->needs(farm.add_option("--tls-key", options.keyFile, "Its key")
                         ->transform(absolute)
                         ->needs(certificate));
  CLI::Option *access = farm.add_option("--access", options.accessFile,
                                        "The tokens and certificate names that may call")
                            ->transform(absolute);
  farm.add_option("--client-ca", options.clientCaFile, "The authority of client certificates")
      ->transform(absolute)
      ->needs(certificate, access);
  farm.add_option("--metrics", options.metricsAddress, "HOST:PORT for Prometheus");
  farm.add_option("--max-queue", options.maxJobs, "Jobs from the network at one time")
      ->capture_default_str();
  farm.add_option("--max-rate", options.maxJobsPerSecond, "Jobs a second from one token or name")
      ->capture_default_str();
  farm.add_option("--max-job-size", options.maxJobBytes, "Bytes of input in one job")
      ->transform(CLI::AsSizeValue(false))
      ->default_str("4G");
  farm.add_option_function<unsigned>(
          "--tool-timeout",
          [&](unsigned seconds) { options.toolTimeout = std::chrono::seconds(seconds); },
          "Seconds for one back-end run")
      ->default_str("7200");
}

int run(int argc, char **argv) {
  CLI::App app("The postlink daemon. Clients start it by themselves; run it by hand to watch it.");
  app.footer(
      "Limits on disk, jobs and memory come from the POSTLINK_ settings.\n\nExample:\n"
      "  postlinkd --dir /var/cache/postlink --listen 127.0.0.1:7420 --toolchain /opt/dpcpp");
  app.set_version_flag("--version", "postlinkd " + version().str());
  std::string dir;
  server::DaemonOptions options;
  app.add_option("--dir", dir, "Directory for the cache, the socket and the log");
  app.add_flag("--background", options.background, "Log to the directory, and exit when idle");
  app.add_option("--owner", options.owner,
                 "With --background: exit once this parent has, and no call runs");
  app.add_option("--expect-tool", options.expectedTool,
                 "The translator of a link that is about to come");
  app.add_option("--context", options.contextId, "The execution context of the starting client")
      ->check(CLI::Number);
  addFarmOptions(app, options);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError &error) {
    return app.exit(error) == 0 ? 0 : 2;
  }

  // A build waits for as long as anyone holds its pipes and locks.
  close_range(STDERR_FILENO + 1, ~0U, 0);
  // Blobs pass from thread to thread, and each further arena would keep its own peak of them.
  mallopt(M_ARENA_MAX, 2);
  if (options.contextId.empty())
    options.contextId = getExecutionContextId();
  if (!dir.empty())
    setenv("POSTLINK_DIR", dir.c_str(), 1);
  if (llvm::Error error = loadSettings().moveInto(options.settings))
    return fail(std::move(error));
  if (llvm::Error error = server::runDaemon(options))
    return fail(std::move(error));
  return 0;
}

} // namespace

int main(int argc, char **argv) {
  try {
    // gRPC's static destructors may wait for threads that are gone.
    int code = run(argc, argv);
    std::cout.flush();
    _exit(code);
  } catch (const std::exception &error) {
    return fail(llvm::createStringError(error.what()));
  }
}
