#include "client/commands/doctor.h"

#include "client/commands/stats.h"
#include "client/rpc/request.h"
#include "client/toolchain/real_tools.h"
#include "proto/rpc/farm_channel.h"
#include "proto/support/build_id.h"
#include "proto/support/files.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/Path.h>

using namespace llvm;

namespace postlink::client {
namespace {

// Each check says what it found, or fails with the problem and its remedy.
using Finding = Expected<std::string>;

Error problem(const Twine &what, const Twine &remedy) {
  return createStringError(what + "\n                   " + remedy);
}

Error tryJob(Session &session, const std::string &name, StringRef module) {
  Request request;
  request.addInput(name, module);
  request.job().mutable_link()->mutable_options()->set_tested_producers_only(true);
  return request.collect(session).takeError();
}

Finding checkInstallation(Session & /*connection*/) {
  for (const std::string &path :
       {besideThisProgram("postlinkd"), besideThisProgram("postlink-worker"),
        pathIn(shimDirectory(), "sycl-post-link")})
    if (!sys::fs::can_execute(path))
      return problem(path + " is missing",
                     "Install postlink again, and keep bin/ and libexec/ together.");
  return "postlink " + version().str() + " in " + besideThisProgram("..");
}

Finding checkDaemon(Session &session) {
  if (Error error = tryJob(session, "a test module", "define spir_kernel void @k() { ret void }"))
    return problem(toString(std::move(error)),
                   "Run `postlink stop`, or set POSTLINK_DIR to a folder that you can write to.");
  return "it ran a test job; its log is " + pathIn(session.settings().dir, file_name::log);
}

Finding checkCache(Session &session) {
  const Settings &settings = session.settings();
  ErrorOr<sys::fs::space_info> space = sys::fs::disk_space(settings.dir);
  if (!space)
    return problem(settings.dir + ": " + space.getError().message(),
                   "Set POSTLINK_DIR to a folder that you can write to.");
  constexpr uint64_t leastFree = uint64_t{256} << 20;
  if (space->available < std::min(leastFree, settings.maxSize))
    return problem("only " + formatBytes(space->available) + " is free in " + settings.dir,
                   "Free some space, run `postlink cache trim --size 1G`, or move POSTLINK_DIR.");
  if (bool isLocal = true; !sys::fs::is_local(settings.dir, isLocal) && !isLocal)
    return problem(settings.dir + " is on a network file system, where SQLite is not safe",
                   "Set POSTLINK_DIR to a local folder. A farm shares results.");
  return settings.dir + ", with " + formatBytes(space->available) + " free";
}

// A device library was written by the same release as the user's objects will be.
Finding checkToolchain(Session &session) {
  Expected<std::string> tool = findTool("sycl-post-link", session.settings());
  if (!tool)
    return problem(toString(tool.takeError()), "Only `postlink compile` works without it.");
  SmallString<256> prefix(pathIn(sys::path::parent_path(*tool), "../.."));
  sys::path::remove_dots(prefix, /*remove_dot_dot=*/true);
  std::string library = pathIn(prefix, "lib/libsycl-crt.bc");
  Expected<std::string> bitcode = readFile(library);
  if (Error error = bitcode ? tryJob(session, library, *bitcode) : bitcode.takeError())
    return problem(
        toString(std::move(error)),
        "Links work, but only their back ends are cached. DPC++ 2025.3 gets the full speed.");
  return "a tested DPC++ in " + std::string(prefix);
}

Finding checkFarm(Session &session) {
  const v1::Farm &farm = session.settings().farm;
  if (farm.address().empty())
    return "none is set";
  auto stub = connectToFarm(farm);
  if (!stub)
    return problem(toString(stub.takeError()),
                   "Check remote_ca, remote_cert and remote_key in `postlink config`.");
  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + std::chrono::seconds(5));
  showToken(farm, context);
  v1::Capabilities capabilities;
  grpc::Status status = (*stub)->GetCapabilities(&context, {}, &capabilities);
  if (!status.ok())
    return problem(
        farm.address() + ": " + status.error_message(),
        status.error_code() == grpc::UNAUTHENTICATED
            ? "Set POSTLINK_REMOTE_TOKEN, or a certificate that the farm knows."
            : "Check the address and POSTLINK_REMOTE_CA. Until then, links are done here.");
  if (capabilities.build() != buildId())
    return problem(farm.address() + " runs build " + capabilities.build() + ", and this is " +
                       buildId(),
                   "Install the same release on both sides.");
  return farm.address() + " answers";
}

} // namespace

Error doctor(Session &session) {
  int problems = 0;
  for (auto [name, check] : {std::pair("installation", &checkInstallation),
                             {"daemon", &checkDaemon},
                             {"cache", &checkCache},
                             {"toolchain", &checkToolchain},
                             {"farm", &checkFarm}}) {
    Finding finding = check(session);
    bool passed = static_cast<bool>(finding);
    problems += passed ? 0 : 1;
    outs() << formatv("{0,-5}{1,-14}{2}\n", passed ? "ok" : "FAIL", name,
                      passed ? *finding : toString(finding.takeError()));
  }
  outs().flush();
  return problems == 0 ? Error::success()
                       : createStringError(Twine(problems) +
                                           (problems == 1 ? " check" : " checks") + " failed");
}

} // namespace postlink::client
