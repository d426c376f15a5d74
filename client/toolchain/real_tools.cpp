#include "client/toolchain/real_tools.h"

#include "client/formats/report.h"
#include "proto/support/files.h"
#include "proto/support/text.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/BinaryFormat/ELF.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Process.h>
#include <llvm/Support/Program.h>

#include <algorithm>
#include <unistd.h>

using namespace llvm;

namespace postlink::client {
namespace {

// Empty if it cannot be read.
std::string getParentProgram() {
  SmallString<256> path;
  return sys::fs::real_path("/proc/" + Twine(getppid()) + "/exe", path) ? "" : std::string(path);
}

} // namespace

// Only DPC++ has llvm-foreach.
bool isToolDirectory(StringRef directory) {
  return sys::fs::exists(pathIn(directory, "llvm-foreach"));
}

bool isCalledByOtherClang() {
  std::string parent = getParentProgram();
  return sys::path::filename(parent).starts_with("clang") &&
         !isToolDirectory(sys::path::parent_path(parent));
}

std::optional<std::string> resolveNativeProgram(StringRef program) {
  ErrorOr<std::string> found = program.empty() ? std::string() : sys::findProgramByName(program);
  SmallString<256> path;
  if (!found || sys::fs::real_path(*found, path))
    return std::nullopt;
  auto start = MemoryBuffer::getFileSlice(path, strlen(ELF::ElfMagic), 0);
  return start && (*start)->getBuffer() == ELF::ElfMagic ? std::optional(std::string(path))
                                                         : std::nullopt;
}

bool isShim(StringRef path) {
  SmallString<256> real;
  return !sys::fs::real_path(path, real) && sys::path::filename(real) == "postlink";
}

Expected<std::string> findTool(StringRef name, const Settings &settings, StringRef firstFolder) {
  std::vector<std::string> directories;
  if (!firstFolder.empty())
    directories.push_back(firstFolder.str());
  if (!settings.toolchain.empty())
    directories.push_back(pathIn(settings.toolchain, "bin"));
  std::string parentDirectory = sys::path::parent_path(getParentProgram()).str();
  // The clang-linker-wrapper shim runs the real one in a directory of links.
  if (SmallString<256> target; !sys::fs::real_path(pathIn(parentDirectory, "compiler"), target))
    parentDirectory = target.str();
  if (isToolDirectory(parentDirectory))
    directories.insert(directories.end(),
                       {parentDirectory, sys::path::parent_path(parentDirectory).str()});
  else if (isCalledByOtherClang())
    directories.insert(directories.begin(), parentDirectory);
  std::string path = sys::Process::GetEnv("PATH").value_or("");
  auto onPath = to_vector_of<std::string>(split(path, ':'));
  // The system's LLVM has tools of the same names, which cannot read DPC++'s bitcode.
  std::ranges::stable_partition(onPath, [](StringRef directory) {
    return isToolDirectory(directory) || isToolDirectory(pathIn(directory, "compiler"));
  });
  append_range(directories, onPath);

  for (const std::string &directory : directories) {
    for (StringRef below : {"compiler", ""}) {
      SmallString<256> candidate(pathIn(pathIn(directory, below), name));
      if (sys::fs::can_execute(candidate) && !isShim(candidate) &&
          !sys::fs::make_absolute(candidate))
        return std::string(candidate);
    }
  }
  return createStringError("cannot find the toolchain's " + name +
                           "; put DPC++ on PATH or set POSTLINK_TOOLCHAIN to its prefix");
}

int replaceProcess(ArrayRef<std::string> command) {
  std::vector<std::string> copies(command);
  outs().flush();
  execvp(copies.front().c_str(), pointersTo(copies).data());
  // As a shell does.
  int code = errno == ENOENT ? 127 : 126;
  report(fileError("run", command.front(), errnoAsErrorCode()));
  return code;
}

int replaceWithTool(ArrayRef<std::string> arguments, const Settings &settings) {
  std::vector<std::string> command(arguments);
  if (Error error =
          findTool(sys::path::filename(arguments.front()), settings).moveInto(command.front()))
    return report(std::move(error));
  return replaceProcess(command);
}

} // namespace postlink::client
