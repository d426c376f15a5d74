#include "server/backend/tool_files.h"

#include "server/backend/program_kind.h"
#include "server/process/capture.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>

#include <set>

using namespace llvm;

namespace postlink::server {
namespace {

std::vector<std::string> listRegularFiles(const Twine &directory) {
  std::vector<std::string> files;
  std::error_code code;
  for (sys::fs::directory_iterator entry(directory, code), end; !code && entry != end;
       entry.increment(code))
    if (sys::fs::is_regular_file(entry->path()))
      files.push_back(entry->path());
  sort(files);
  return files;
}

class ToolFileFinder {
public:
  explicit ToolFileFinder(const ToolLocation &tool) : tool_(tool) {}

  Expected<ToolFiles> findFiles(std::vector<std::string> libraries) {
    addLoadedFile(tool_.program);
    searched_.insert("/etc/ld.so.cache");
    if (StringRef path = tool_.getVariable("LD_LIBRARY_PATH"); !path.empty())
      for (StringRef directory : split(path, ':'))
        searched_.insert(tool_.makeAbsolute(directory));

    libraries.insert(libraries.end(), tool_.descriptor->runtimeLibraries.begin(),
                     tool_.descriptor->runtimeLibraries.end());
    if (tool_.descriptor->loadsOpenClDrivers)
      append_range(libraries, findOpenClDrivers());
    if (Error error = addLibraries(std::move(libraries)))
      return error;
    return ToolFiles{loaded_.takeVector(), {searched_.begin(), searched_.end()}};
  }

private:
  void addLoadedFile(StringRef path) {
    SmallString<256> real;
    searched_.insert(path.str());
    loaded_.insert(sys::fs::real_path(path, real) ? path.str() : std::string(real));
  }

  std::vector<std::string> findOpenClDrivers() {
    std::vector<std::string> drivers;
    for (StringRef name : split(tool_.getVariable("OCL_ICD_FILENAMES"), ':'))
      drivers.push_back(name.str());

    // OpenCL loaders differ in their default directory, so all of them count.
    StringRef prefix = sys::path::parent_path(sys::path::parent_path(tool_.program));
    std::vector<std::string> locations{tool_.getVariable("OCL_ICD_VENDORS").str()};
    if (locations.front().empty())
      locations = {tool_.getVariable("OPENCL_VENDOR_PATH").str(), "/etc/OpenCL/vendors",
                   pathIn(prefix, "etc/OpenCL/vendors")};
    erase(locations, "");
    for (std::string &location : locations) {
      searched_.insert(location = tool_.makeAbsolute(location));
      for (const std::string &file : sys::fs::is_regular_file(location)
                                         ? std::vector{location}
                                         : listRegularFiles(location)) {
        searched_.insert(file);
        if (!file.ends_with(".icd"))
          continue;
        if (auto text = MemoryBuffer::getFile(file))
          drivers.push_back((*text)->getBuffer().trim().str());
      }
    }
    return drivers;
  }

  // The CPU driver keeps its settings, built-in functions and helper libraries beside itself.
  void addCpuDriverFiles(StringRef driver) {
    StringRef directory = sys::path::parent_path(driver);
    searched_.insert(directory.str());
    for (const std::string &file : listRegularFiles(directory))
      if (StringRef name = sys::path::filename(file);
          name.starts_with("cl") || name.starts_with("libocl_") || name.starts_with("__ocl_") ||
          name.starts_with("libcommon_clang"))
        addLoadedFile(file);
  }

  // The dynamic loader lists what it would load and exits. It skips preloads that it cannot find.
  Error addLibraries(std::vector<std::string> libraries) {
    libraries.push_back(tool_.getVariable("LD_PRELOAD").str());
    // A static program would really run. Another one shows where its libraries would be found.
    bool isStatic = identifyProgram(tool_.program) == ProgramKind::Static;
    Cancellation neverCancelled;
    Expected<Captured> listing = runAndCapture(
        {.arguments = {isStatic ? "/bin/sh" : tool_.program},
         .environment = {"LD_TRACE_LOADED_OBJECTS=1", "LD_PRELOAD=" + join(libraries, ":"),
                         "LD_LIBRARY_PATH=" + tool_.getVariable("LD_LIBRARY_PATH").str()},
         .directory = tool_.workingDirectory},
        neverCancelled);
    if (!listing)
      return listing.takeError();

    // A driver whose path has a space cannot be preloaded, and so is not listed.
    erase_if(libraries, [](StringRef name) { return !name.starts_with("/"); });
    // Lines are "NAME => PATH (ADDRESS)" or "PATH (ADDRESS)".
    for (StringRef line : split(listing->output, '\n')) {
      StringRef path = line.contains(" => ") ? line.split(" => ").second : line.ltrim();
      libraries.push_back(tool_.makeAbsolute(path.rsplit(" (").first));
    }
    for (const std::string &path : libraries) {
      if (!sys::fs::is_regular_file(path))
        continue;
      addLoadedFile(path);
      if (sys::path::filename(path).starts_with("libintelocl"))
        addCpuDriverFiles(path);
    }
    return Error::success();
  }

  const ToolLocation &tool_;
  SetVector<std::string, std::vector<std::string>, std::set<std::string>> loaded_;
  std::set<std::string> searched_;
};

} // namespace

std::string ToolLocation::makeAbsolute(StringRef path) const {
  // No path below /dev/null exists, as in an empty directory.
  return path.starts_with("/")
             ? path.str()
             : pathIn(workingDirectory.empty() ? "/dev/null" : workingDirectory, path);
}

ArrayRef<StringRef> getLocatingVariables(const ToolDescriptor &tool) {
  static constexpr std::array<StringRef, 5> names{"LD_LIBRARY_PATH", "LD_PRELOAD",
                                                  "OCL_ICD_VENDORS", "OCL_ICD_FILENAMES",
                                                  "OPENCL_VENDOR_PATH"};
  return ArrayRef(names).take_front(tool.loadsOpenClDrivers ? names.size() : 2);
}

Expected<ToolFiles> findToolFiles(const ToolLocation &tool, ArrayRef<std::string> extraLibraries) {
  return ToolFileFinder(tool).findFiles(extraLibraries);
}

} // namespace postlink::server
