#include "server/backend/listed_toolchains.h"

#include "proto/rpc/call_error.h"
#include "server/backend/allowed_flags.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Program.h>
#include <spdlog/spdlog.h>

using namespace llvm;

namespace postlink::server {

Error ListedToolchains::prepareSandbox() {
  if (!sandbox_.hasLandlock())
    spdlog::warn("this kernel offers no Landlock, so the back ends can read this user's files");
  Expected<TemporaryDirectory> created =
      TemporaryDirectory::createIn(getSystemTemporaryDirectory());
  if (!created)
    return created.takeError();
  sandbox_.allowWriting(scratchRoot_.emplace(std::move(*created)).path());
  sandbox_.allowWriting("/dev/null");
  sandbox_.allowReading(shimDirectory());
  // The CPU runtime finds its own files through /proc. Other processes' memory, variables and
  // files stay out of reach there.
  for (const char *path : {"/bin", "/lib", "/lib64", "/usr/bin", "/usr/lib", "/usr/lib64",
                           "/usr/local/lib", "/etc/ld.so.cache", "/etc/OpenCL", "/proc",
                           "/sys/devices/system", "/sys/fs/cgroup", "/dev/urandom"})
    sandbox_.allowReading(path);
  return Error::success();
}

Error ListedToolchains::addTool(ToolLocation tool) {
  // This also hashes the tool now, and not during the first call.
  auto fingerprint = fingerprints_.getFingerprint(tool);
  if (!fingerprint)
    return fingerprint.takeError();
  // Some, such as ocloc and TBB, are installed outside the prefix.
  for (const std::string &path : (*fingerprint)->files.loaded)
    sandbox_.allowReading(path);
  tools_.push_back(std::move(tool));
  return Error::success();
}

Error ListedToolchains::addToolchain(StringRef prefix) {
  if (!sys::fs::can_execute(pathIn(prefix, "bin/compiler/llvm-spirv")))
    return createStringError("'" + prefix +
                             "' is no DPC++ prefix: it has no bin/compiler/llvm-spirv");
  if (!scratchRoot_)
    if (Error error = prepareSandbox())
      return error;
  sandbox_.allowReading(prefix.str());

  // Nothing of the daemon's own environment, which holds the store's credentials.
  Environment environment{"TMPDIR=" + scratchRoot_->path()};
  if (std::string vendors = pathIn(prefix, "etc/OpenCL/vendors"); sys::fs::exists(vendors))
    environment.push_back("OCL_ICD_VENDORS=" + vendors);
  // Users run a toolchain with or without this, and it can change which libraries are loaded.
  Environment withLibraryPath = environment;
  withLibraryPath.push_back("LD_LIBRARY_PATH=" + pathIn(prefix, "lib"));

  for (const ToolDescriptor &descriptor : getToolDescriptors()) {
    ErrorOr<std::string> program =
        descriptor.installDirectory.empty()
            ? sys::findProgramByName(descriptor.name)
            : pathIn(pathIn(prefix, descriptor.installDirectory), descriptor.name);
    if (!program || !sys::fs::can_execute(*program))
      continue;
    for (const Environment &variant : {environment, withLibraryPath})
      if (Error error = addTool({&descriptor, *program, variant}))
        return error;
  }
  return Error::success();
}

Expected<ToolContextPtr> ListedToolchains::resolveBackend(const ToolDescriptor &descriptor,
                                                          const v1::Backend &backend) const {
  if (std::optional<std::string> argument = findForbiddenArgument(descriptor, backend))
    return make_error<CallError>(grpc::PERMISSION_DENIED,
                                 "the flag '" + *argument + "', or its value, is not allowed here");
  for (const ToolLocation &candidate : tools_) {
    if (candidate.descriptor != &descriptor)
      continue;
    std::optional<ToolContextPtr> tool = expectedToOptional(
        ToolContext::create(candidate, backend.arguments(), &sandbox_, fingerprints_));
    if (tool && (!backend.has_fingerprint() ||
                 (*tool)->getMessage().fingerprint() == backend.fingerprint()))
      return *tool;
  }
  return make_error<CallError>(grpc::PERMISSION_DENIED, "no listed toolchain has this " +
                                                            descriptor.name +
                                                            " with these libraries and CPU");
}

} // namespace postlink::server
