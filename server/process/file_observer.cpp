#include "server/process/file_observer.h"

#include "server/process/preload/protocol.h"
#include "server/process/syscall_filter.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/Errno.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/Path.h>

#include <atomic>
#include <climits>
#include <fcntl.h>
#include <filesystem>
#include <linux/audit.h>
#include <linux/seccomp.h>
#include <mutex>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <thread>
#include <unistd.h>

using namespace llvm;

namespace postlink::server {
namespace {

enum class Effect : uint8_t {
  Read,
  ReadLink,
  Write,
  // The argument after the path holds the flags, or points to them.
  Open,
  OpenWithStruct,
  ChangeDirectory,
  GetDirectory,
  Connect,
  Untracked,
};

// One path argument of a system call.
struct TracedArgument {
  uint32_t syscallNumber;
  Effect effect;
  unsigned pathIndex = 0;
  // The argument before the path is a directory descriptor.
  bool hasDirectoryDescriptor = false;
  std::optional<SyscallFilter::Condition> condition;
};

// With AT_EMPTY_PATH these calls are fstat, which the C library makes for every open file.
constexpr SyscallFilter::Condition hasPath(unsigned flagsIndex) {
  return {flagsIndex, AT_EMPTY_PATH, 0};
}

constexpr auto tracedArguments = std::to_array<TracedArgument>({
    {SYS_openat, Effect::Open, 1, true},
    {SYS_open, Effect::Open},
    {SYS_openat2, Effect::OpenWithStruct, 1, true},
    {SYS_newfstatat, Effect::Read, 1, true, hasPath(3)},
    {SYS_statx, Effect::Read, 1, true, hasPath(2)},
    {SYS_stat, Effect::Read},
    {SYS_lstat, Effect::Read},
    {SYS_access, Effect::Read},
    {SYS_faccessat, Effect::Read, 1, true},
    {SYS_faccessat2, Effect::Read, 1, true},
    {SYS_execve, Effect::Read},
    {SYS_execveat, Effect::Read, 1, true},
    {SYS_readlink, Effect::ReadLink},
    {SYS_readlinkat, Effect::ReadLink, 1, true},
    {SYS_creat, Effect::Write},
    {SYS_truncate, Effect::Write},
    {SYS_mkdir, Effect::Write},
    {SYS_mkdirat, Effect::Write, 1, true},
    {SYS_mknod, Effect::Write},
    {SYS_mknodat, Effect::Write, 1, true},
    {SYS_rmdir, Effect::Write},
    {SYS_unlink, Effect::Write},
    {SYS_unlinkat, Effect::Write, 1, true},
    {SYS_chmod, Effect::Write},
    {SYS_fchmodat, Effect::Write, 1, true},
    {SYS_utimensat, Effect::Write, 1, true},
    {SYS_rename, Effect::Write},
    {SYS_rename, Effect::Write, 1},
    {SYS_renameat, Effect::Write, 1, true},
    {SYS_renameat, Effect::Write, 3, true},
    {SYS_renameat2, Effect::Write, 1, true},
    {SYS_renameat2, Effect::Write, 3, true},
    {SYS_link, Effect::Read},
    {SYS_link, Effect::Write, 1},
    {SYS_linkat, Effect::Read, 1, true},
    {SYS_linkat, Effect::Write, 3, true},
    // Later reads through the link would not name its target.
    {SYS_symlink, Effect::Untracked},
    {SYS_symlinkat, Effect::Untracked},
    {SYS_chdir, Effect::ChangeDirectory, 0, false, {{1, ~0U, preload::unobservedCallMarker, true}}},
    {SYS_getcwd, Effect::GetDirectory},
    {SYS_connect, Effect::Connect, 1},
    {SYS_io_uring_setup, Effect::Untracked},
    {SYS_chroot, Effect::Untracked},
    {SYS_mount, Effect::Untracked},
    {SYS_setns, Effect::Untracked},
});

const SyscallFilter &getFilter() {
  static const SyscallFilter filter = [] {
    SyscallFilter built(SECCOMP_RET_USER_NOTIF);
    for (const TracedArgument &traced : tracedArguments)
      built.addRule(traced.syscallNumber, SECCOMP_RET_USER_NOTIF, traced.condition);
    return built;
  }();
  return filter;
}

// A message of one byte that carries one descriptor.
struct DescriptorMessage {
  char byte = 0;
  iovec data{&byte, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr header{.msg_iov = &data,
                .msg_iovlen = 1,
                .msg_control = control.data(),
                .msg_controllen = control.size()};
};

FileDescriptor receiveDescriptor(const FileDescriptor &socket) {
  DescriptorMessage message;
  int descriptor = -1;
  if (sys::RetryAfterSignal(-1, recvmsg, socket.get(), &message.header, MSG_CMSG_CLOEXEC) > 0)
    if (cmsghdr *rights = CMSG_FIRSTHDR(&message.header))
      std::memcpy(&descriptor, CMSG_DATA(rights), sizeof descriptor);
  return FileDescriptor(descriptor);
}

// Stops at the first unmapped page. Returns the count of bytes, or -1.
ssize_t readMemory(const seccomp_notif &call, uint64_t address, void *buffer, size_t size) {
  iovec local{buffer, size};
  iovec remote{std::bit_cast<void *>(address), size};
  return process_vm_readv(static_cast<pid_t>(call.pid), &local, 1, &remote, 1, 0);
}

std::string readProcessLink(const seccomp_notif &call, const std::string &name) {
  std::error_code code;
  return std::filesystem::read_symlink("/proc/" + std::to_string(call.pid) + "/" + name, code);
}

// These describe the machine and its processes, and hold no input of a compiler.
bool isKernelInterface(StringRef path) {
  return isBelow(path, "/proc") || isBelow(path, "/sys") ||
         (isBelow(path, "/dev") && !path.starts_with("/dev/shm/"));
}

} // namespace

bool FileAccesses::merge(const FileAccesses &later) {
  bool hasGrown = false;
  auto mergeFlag = [&](bool &flag, bool laterFlag) {
    hasGrown |= laterFlag && !flag;
    flag |= laterFlag;
  };
  for (const auto &[path, access] : later.paths) {
    auto [entry, isNew] = paths.try_emplace(path, access);
    PathAccess &merged = entry->second;
    mergeFlag(merged.readsContent, access.readsContent);
    mergeFlag(merged.listsDirectory, access.listsDirectory);
    mergeFlag(merged.readsLink, access.readsLink);
    merged.writes |= access.writes;
    // A repeated write may leave a file that the last one did not.
    hasGrown |= isNew || access.writes;
  }
  mergeFlag(usesWorkingDirectoryPath, later.usesWorkingDirectoryPath);
  mergeFlag(readsEnvironmentFile, later.readsEnvironmentFile);
  if (!later.untrackedReason.empty())
    untrackedReason = later.untrackedReason;
  return hasGrown || !later.untrackedReason.empty();
}

std::string getFileStatus(const std::string &path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0)
    return {};
  // A directory's times change with every file that another process creates in it.
  return S_ISDIR(status.st_mode)
             ? "directory"
             : formatv("{0} {1} {2} {3} {4}", status.st_dev, status.st_ino, status.st_size,
                       status.st_ctim.tv_sec, status.st_ctim.tv_nsec)
                   .str();
}

class FileObserver::Recorder {
public:
  void serve(const FileDescriptor &socket) {
    FileDescriptor listener = receiveDescriptor(socket);
    if (!listener)
      return;
    // SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP of Linux 6.6 keeps both sides on one core.
    ioctl(listener.get(), SECCOMP_IOW(4, uint64_t), 1UL);
    for (pollfd state{listener.get(), POLLIN};
         sys::RetryAfterSignal(-1, poll, &state, 1, -1) > 0 && (state.revents & POLLIN) != 0;) {
      seccomp_notif call{};
      if (ioctl(listener.get(), SECCOMP_IOCTL_NOTIF_RECV, &call) != 0)
        continue;
      seccomp_notif_resp response{.id = call.id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
      recordCall(call);
      if (std::exchange(deniesCurrentCall_, false))
        response = {.id = call.id, .error = -EROFS};
      ioctl(listener.get(), SECCOMP_IOCTL_NOTIF_SEND, &response);
    }
  }

  void setDirectories(std::string workingDirectory, std::string ignoredDirectory) {
    std::scoped_lock lock(mutex_);
    workingDirectory_ = std::move(workingDirectory);
    ignoredDirectory_ = std::move(ignoredDirectory);
  }

  void setWritesDenied(bool areDenied) { areWritesDenied_ = areDenied; }

  FileAccesses takeAccesses() {
    std::scoped_lock lock(mutex_);
    if (!isAttached_)
      accesses_.untrackedReason = "the kernel refused a seccomp listener for it";
    return std::exchange(accesses_, {});
  }

private:
  void recordCall(const seccomp_notif &call) {
    std::scoped_lock lock(mutex_);
    isAttached_ = true;
    if (call.data.arch != AUDIT_ARCH_X86_64 || call.data.nr >= __X32_SYSCALL_BIT) {
      accesses_.untrackedReason = "it ran a 32-bit program";
      return;
    }
    for (const TracedArgument &traced : tracedArguments) {
      if (traced.syscallNumber != static_cast<uint32_t>(call.data.nr))
        continue;
      if (traced.effect == Effect::Untracked)
        accesses_.untrackedReason = "it made system call " + std::to_string(call.data.nr);
      else if (traced.effect == Effect::Connect)
        recordConnection(call, traced);
      // A shell asks at every start. Its script shows whether it uses the answer.
      else if (traced.effect == Effect::GetDirectory)
        accesses_.usesWorkingDirectoryPath |=
            !preload::isShell(readProcessLink(call, "exe").c_str());
      else
        recordPathArgument(call, traced);
    }
  }

  // The C library looks for the socket of a name service cache, which usually does not exist.
  void recordConnection(const seccomp_notif &call, const TracedArgument &traced) {
    sockaddr_un address{};
    readMemory(call, call.data.args[traced.pathIndex], &address, sizeof address - 1);
    if (address.sun_family == AF_UNIX && address.sun_path[0] == '/')
      recordPath(address.sun_path, {.readsContent = true});
    else
      accesses_.untrackedReason = "it opened a network connection";
  }

  static PathAccess describeAccess(const seccomp_notif &call, const TracedArgument &traced) {
    if (traced.effect != Effect::Open && traced.effect != Effect::OpenWithStruct)
      return {.readsContent =
                  traced.effect == Effect::Read || traced.effect == Effect::ChangeDirectory,
              .readsLink = traced.effect == Effect::ReadLink,
              .writes = traced.effect == Effect::Write};
    uint64_t flags = call.data.args[traced.pathIndex + 1];
    if (traced.effect == Effect::OpenWithStruct)
      readMemory(call, flags, &flags, sizeof flags);
    bool isUnnamedFile = (flags & O_TMPFILE) == O_TMPFILE;
    return {.readsContent = !isUnnamedFile,
            .listsDirectory = !isUnnamedFile && (flags & O_PATH) == 0,
            .writes = !isUnnamedFile && (flags & (O_ACCMODE | O_CREAT | O_TRUNC)) != 0};
  }

  void recordPathArgument(const seccomp_notif &call, const TracedArgument &traced) {
    std::array<char, PATH_MAX> buffer;
    ssize_t size = readMemory(call, call.data.args[traced.pathIndex], buffer.data(), buffer.size());
    if (size < 0 && errno != EFAULT && errno != ESRCH)
      accesses_.untrackedReason = "its memory cannot be read: " + errnoAsErrorCode().message();
    std::string path(buffer.data(), strnlen(buffer.data(), std::max<ssize_t>(size, 0)));
    if (path.empty())
      return;
    accesses_.usesWorkingDirectoryPath |= traced.effect == Effect::ChangeDirectory;

    if (StringRef relative = path; relative.consume_front("/proc/self/cwd/"))
      path = relative.str();
    if (path.front() != '/') {
      int directory = traced.hasDirectoryDescriptor
                          ? static_cast<int>(call.data.args[traced.pathIndex - 1])
                          : AT_FDCWD;
      std::string base =
          readProcessLink(call, directory == AT_FDCWD ? "cwd" : "fd/" + std::to_string(directory));
      if (directory != AT_FDCWD || base != workingDirectory_) {
        accesses_.usesWorkingDirectoryPath |= !isKernelInterface(base);
        path = pathIn(base, path);
      }
    }
    // The start-up code of Intel's compiler opens this file with the legacy system call, which the
    // C library never makes, to look up the one variable that tool_observer.cpp lists for it.
    if (isBelow(path, "/proc") && path.ends_with("/environ"))
      accesses_.readsEnvironmentFile |= call.data.nr != SYS_open;
    recordPath(path, describeAccess(call, traced));
  }

  void recordPath(const std::string &path, PathAccess access) {
    std::string absolute = path.front() == '/' ? path : pathIn(workingDirectory_, path);
    // A relative path counts even in the ignored directory: a farm's node runs tools there.
    if (isKernelInterface(path) || isBelow(path, ignoredDirectory_) ||
        (access.writes && isBelow(absolute, ignoredDirectory_)))
      return;
    if (access.writes && areWritesDenied_) {
      deniesCurrentCall_ = true;
      accesses_.untrackedReason = "it tried to write to " + absolute;
    }
    if (!accesses_.paths.contains(path))
      access.initialStatus = getFileStatus(absolute);
    accesses_.merge({.paths = {{path, access}}});
  }

  std::atomic<bool> areWritesDenied_ = false;
  // Used only by the serving thread.
  bool deniesCurrentCall_ = false;
  std::mutex mutex_;
  bool isAttached_ = false;
  std::string workingDirectory_;
  std::string ignoredDirectory_;
  FileAccesses accesses_;
};

FileObserver::FileObserver() : recorder_(std::make_shared<Recorder>()) {
  // The child must not be the one to initialize it.
  getFilter();
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    return;
  childSocket_ = FileDescriptor(ends[1]);
  std::thread([recorder = recorder_, socket = FileDescriptor(ends[0])] {
    recorder->serve(socket);
  }).detach();
}

FileObserver::~FileObserver() = default;

void FileObserver::attachCallingThread() const {
  if (!childSocket_)
    return;
  // TSYNC_ESRCH does nothing here, but kernels that cannot resume a suspended call reject it.
  constexpr unsigned flags = SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_TSYNC_ESRCH;
  long listener = getFilter().install(flags | SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV);
  if (listener < 0)
    listener = getFilter().install(flags);
  if (listener < 0)
    return;

  DescriptorMessage message;
  cmsghdr *rights = CMSG_FIRSTHDR(&message.header);
  *rights = {.cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
  int descriptor = static_cast<int>(listener);
  std::memcpy(CMSG_DATA(rights), &descriptor, sizeof descriptor);
  syscall(SYS_sendmsg, childSocket_.get(), &message.header, MSG_NOSIGNAL);
  close(descriptor);
}

void FileObserver::setDirectories(std::string workingDirectory, std::string ignoredDirectory) {
  recorder_->setDirectories(std::move(workingDirectory), std::move(ignoredDirectory));
}

void FileObserver::setWritesDenied(bool areDenied) { recorder_->setWritesDenied(areDenied); }

FileAccesses FileObserver::takeAccesses() { return recorder_->takeAccesses(); }

} // namespace postlink::server
