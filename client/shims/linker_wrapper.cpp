#include "client/shims/linker_wrapper.h"

#include "client/formats/input_file.h"
#include "client/formats/report.h"
#include "client/launcher/scratch.h"
#include "client/link/fallback.h"
#include "client/rpc/daemon_start.h"
#include "client/toolchain/real_tools.h"
#include "client/toolchain/shim_environment.h"
#include "proto/support/failure.h"
#include "proto/tool_descriptor.h"

#include <llvm/Object/ELF.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

using namespace llvm;

namespace postlink::client {
namespace {

Expected<std::string> readInterpreterPath(const std::string &program) {
  auto file = readInput(program);
  if (!file)
    return file.takeError();
  StringRef bytes = (*file)->getBuffer();
  if (bytes.starts_with(ELF::ElfMagic)) {
    auto elf = object::ELF64LEFile::create(bytes);
    auto segments = elf ? elf->program_headers() : elf.takeError();
    if (!segments)
      return segments.takeError();
    for (const object::ELF64LE::Phdr &segment : *segments)
      if (segment.p_type == ELF::PT_INTERP)
        return bytes.substr(segment.p_offset, segment.p_filesz).split('\0').first.str();
  }
  return createStringError("'" + program + "' is not a dynamically linked program");
}

std::error_code linkTools(StringRef toolDirectory, StringRef directory) {
  // findTool() follows this link to the real tools.
  std::error_code code = sys::fs::create_link(toolDirectory, pathIn(directory, "compiler"));
  auto linkShim = [&](StringRef name) {
    if (!code)
      code = sys::fs::create_link(pathIn(shimDirectory(), name), pathIn(directory, name));
  };
  linkShim("sycl-post-link");
  for (const ToolDescriptor &tool : getToolDescriptors())
    linkShim(tool.name);
  if (code)
    return code;
  for (sys::fs::directory_iterator entry(toolDirectory, code), end; !code && entry != end;
       entry.increment(code))
    if (std::error_code cause = sys::fs::create_link(
            entry->path(), pathIn(directory, sys::path::filename(entry->path())));
        cause && cause != std::errc::file_exists)
      return cause;
  return code;
}

Expected<ExitStatus> runBesideShims(Command command) {
  Expected<std::string> interpreter = readInterpreterPath(command.front());
  if (!interpreter)
    return interpreter.takeError();
  auto scratch = Scratch::create();
  if (!scratch)
    return scratch.takeError();
  const std::string &directory = (*scratch)->path();
  std::string loader = pathIn(directory, "loader");
  std::error_code code = linkTools(sys::path::parent_path(command.front()), directory);
  if (!code)
    code = sys::fs::copy_file(*interpreter, loader);
  if (!code)
    code = sys::fs::setPermissions(loader, sys::fs::owner_all);
  if (code)
    return fileError("populate", directory, code);
  exportMarkerDirectory(directory);
  command.insert(command.begin(), loader);
  return runProcess({.arguments = std::move(command)});
}

} // namespace

int linkerWrapperShim(ArrayRef<std::string> arguments, const Settings &settings) {
  Command command(arguments);
  if (Error error = findTool("clang-linker-wrapper", settings).moveInto(command.front()))
    return report(std::move(error));
  setMarker(Marker::LinkWasSeen);
  startAhead(settings);
  Expected<ExitStatus> status = runBesideShims(command);
  if (status)
    return propagateExitStatus(*status);

  Session session(settings);
  v1::Failure failure =
      toFailure(makeFallbackError(v1::FALLBACK_INTERNAL_ERROR, toString(status.takeError())));
  return fallsBack(failure, session) ? replaceProcess(command) : report(failure, "postlink");
}

} // namespace postlink::client
