#include "proto/support/execution_context.h"

#include "proto/support/files.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/xxhash.h>

#include <linux/ioprio.h>
#include <sched.h>
#include <sys/personality.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

using namespace llvm;

namespace postlink {
namespace {

std::string readProcessFile(const char *path) {
  auto file = MemoryBuffer::getFileAsStream(path);
  return file ? (*file)->getBuffer().str() : "";
}

} // namespace

std::string getExecutionContextId() {
  std::string description = readProcessFile("/proc/self/cgroup");
  raw_string_ostream out(description);
  for (const char *path : {"/", "/proc/self/ns/mnt", "/proc/self/ns/user", "/proc/self/ns/pid",
                           "/proc/self/ns/net", "/proc/self/ns/uts"}) {
    struct stat status{};
    stat(path, &status);
    out << status.st_dev << ' ' << status.st_ino << '\n';
  }

  std::string status = readProcessFile("/proc/self/status");
  for (StringRef line : split(status, '\n'))
    if (is_contained({"Umask", "Uid", "Gid", "Groups", "CapEff", "NoNewPrivs", "Seccomp_filters",
                      "Cpus_allowed", "Mems_allowed"},
                     line.split(':').first))
      out << line << '\n';

  for (int resource = 0; resource < RLIM_NLIMITS; ++resource) {
    rlimit limit{};
    getrlimit(static_cast<__rlimit_resource_t>(resource), &limit);
    out << limit.rlim_cur << ' ' << limit.rlim_max << '\n';
  }
  constexpr unsigned long queryPersonality = 0xffffffff;
  out << getpriority(PRIO_PROCESS, 0) << ' ' << sched_getscheduler(0) << ' '
      << syscall(SYS_ioprio_get, IOPRIO_WHO_PROCESS, 0) << ' ' << personality(queryPersonality);
  return std::to_string(xxh3_64bits(description));
}

DaemonFiles getDaemonFiles(StringRef contextId) {
  std::string stem = pathIn(file_name::daemons, contextId);
  return {stem + ".socket", stem + ".lock"};
}

std::vector<std::string> listDaemonContexts(StringRef directory) {
  std::vector<std::string> contextIds;
  std::error_code code;
  for (sys::fs::directory_iterator entry(pathIn(directory, file_name::daemons), code), end;
       !code && entry != end; entry.increment(code))
    if (sys::path::extension(entry->path()) == ".lock")
      contextIds.push_back(sys::path::stem(entry->path()).str());
  return contextIds;
}

} // namespace postlink
