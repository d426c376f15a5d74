#include "server/process/sandbox.h"

#include <llvm/Support/FileSystem.h>

#include <array>
#include <fcntl.h>
#include <linux/capability.h>
#include <linux/landlock.h>
#include <linux/seccomp.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace postlink::server {
namespace {

// Those of Landlock's first version, which every later one has.
constexpr uint64_t allRights = (LANDLOCK_ACCESS_FS_MAKE_SYM << 1) - 1;
constexpr uint64_t rightsOfFiles =
    LANDLOCK_ACCESS_FS_EXECUTE | LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_WRITE_FILE;

// With all its capabilities, root could still read another process's variables.
bool dropCapabilities() {
  __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3};
  std::array<__user_cap_data_struct, 2> sets{};
  if (syscall(SYS_capget, &header, sets.data()) != 0)
    return false;
  uint32_t kept = sets[0].effective & CAP_TO_MASK(CAP_DAC_OVERRIDE);
  sets = {{{.effective = kept, .permitted = kept}}};
  return syscall(SYS_capset, &header, sets.data()) == 0;
}

SyscallFilter makeFilter() {
  constexpr uint32_t denied = SECCOMP_RET_ERRNO | EACCES;
  constexpr uint32_t unavailable = SECCOMP_RET_ERRNO | ENOSYS;
  SyscallFilter filter(unavailable);
  // The node's own socket grants the owner's role.
  for (uint32_t number : {SYS_socket, SYS_connect})
    filter.addRule(number, denied);

  filter.addRule(SYS_truncate, denied);
  // O_TRUNC also truncates a file that is not opened for writing.
  for (auto [number, flagsIndex] : {std::pair(SYS_open, 1U), {SYS_openat, 2U}})
    for (uint32_t mode : {O_RDONLY, O_ACCMODE})
      filter.addRule(number, denied, {{flagsIndex, O_TRUNC | O_ACCMODE, O_TRUNC | mode}});

  for (uint32_t number :
       {SYS_chmod, SYS_fchmod, SYS_fchmodat, SYS_chown, SYS_fchown, SYS_lchown, SYS_fchownat,
        SYS_utime, SYS_utimes, SYS_futimesat, SYS_utimensat, SYS_setxattr, SYS_lsetxattr,
        SYS_fsetxattr, SYS_removexattr, SYS_lremovexattr, SYS_fremovexattr})
    filter.addRule(number, denied);
  // A filter cannot read the flags of the first two. The others are newer than Debian 12's headers:
  // fchmodat2, setxattrat, removexattrat and file_setattr.
  for (uint32_t number : {SYS_openat2, SYS_io_uring_setup, 452, 463, 466, 469})
    filter.addRule(number, unavailable);
  return filter;
}

} // namespace

Sandbox::Sandbox() : filter_(makeFilter()) {
  landlock_ruleset_attr handled{.handled_access_fs = allRights};
  ruleset_ = FileDescriptor(
      static_cast<int>(syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0)));
}

void Sandbox::allowAccess(const std::string &path, uint64_t rights) {
  FileDescriptor target(open(path.c_str(), O_PATH | O_CLOEXEC));
  landlock_path_beneath_attr rule{
      .allowed_access = llvm::sys::fs::is_directory(path) ? rights : rights & rightsOfFiles,
      .parent_fd = target.get()};
  syscall(SYS_landlock_add_rule, ruleset_.get(), LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
  if (llvm::SmallString<256> real; !llvm::sys::fs::real_path(path, real))
    allowedPaths_.emplace_back(real);
}

bool Sandbox::allowsReading(const std::string &path) const {
  llvm::SmallString<256> real;
  return !hasLandlock() ||
         (!llvm::sys::fs::real_path(path, real) &&
          llvm::any_of(allowedPaths_, [&](llvm::StringRef root) { return isBelow(real, root); }));
}

void Sandbox::allowReading(const std::string &path) {
  allowAccess(path, LANDLOCK_ACCESS_FS_EXECUTE | LANDLOCK_ACCESS_FS_READ_FILE |
                        LANDLOCK_ACCESS_FS_READ_DIR);
}

void Sandbox::allowWriting(const std::string &path) { allowAccess(path, allRights); }

bool Sandbox::enter() const {
  return filter_.install(0) == 0 &&
         (!hasLandlock() || ((geteuid() != 0 || dropCapabilities()) &&
                             syscall(SYS_landlock_restrict_self, ruleset_.get(), 0) == 0));
}

} // namespace postlink::server
