#include "server/process/process.h"

#include "proto/support/files.h"
#include "proto/support/text.h"

#include <llvm/Support/Errno.h>
#include <llvm/Support/FileSystem.h>

#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <fstream>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace llvm;

namespace postlink::server {
namespace {

mode_t childUmask = S_IRWXG | S_IRWXO;

// Leaves only the standard streams and the inherited descriptors open.
bool arrangeDescriptors(const Command &command) {
  int stream = STDIN_FILENO;
  for (int given : {command.input, command.output, command.errors})
    if (dup2(given >= 0 ? given : open("/dev/null", O_RDWR), stream++) < 0)
      return false;

  // Through copies, since a source may have the number of another one's destination.
  std::array<int, 4> copies{};
  int count = static_cast<int>(command.inheritedDescriptors.size());
  int end = std::max(command.firstInheritedNumber + count, STDERR_FILENO + 1);
  for (int index = 0; index < count; ++index)
    copies.at(index) = fcntl(command.inheritedDescriptors[index], F_DUPFD, end);
  for (int number = STDERR_FILENO + 1; number < command.firstInheritedNumber; ++number)
    close(number);
  for (int index = 0; index < count; ++index)
    if (dup2(copies.at(index), command.firstInheritedNumber + index) < 0)
      return false;
  closefrom(end);
  return true;
}

// Runs between vfork and execve, so it makes only system calls. Returns if one fails.
void becomeProgram(const Command &command, char **arguments, char **environment, pid_t parent) {
  // The daemon blocks and ignores signals that a child should get as usual.
  struct sigaction usual{};
  for (int number = 1; number < NSIG; ++number)
    sigaction(number, &usual, nullptr);
  sigprocmask(SIG_SETMASK, &usual.sa_mask, nullptr);
  if (setpgid(0, 0) != 0 || prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent)
    return;

  umask(childUmask);
  // Not the address space: some tools reserve far more of it than they use.
  rlimit limit{command.memoryLimit, command.memoryLimit};
  if (command.memoryLimit != 0 && !isSanitized)
    setrlimit(RLIMIT_DATA, &limit);
  if ((!command.directory.empty() && chdir(command.directory.c_str()) != 0) ||
      (command.sandbox != nullptr && !command.sandbox->enter()))
    return;
  if (command.fileObserver != nullptr)
    command.fileObserver->attachCallingThread();
  if (arrangeDescriptors(command))
    execve(arguments[0], arguments, environment);
}

} // namespace

void setChildUmask(mode_t mask) { childUmask = mask; }

Exit Exit::of(int waitStatus, uint64_t peakKilobytes) {
  return {.code = WIFEXITED(waitStatus) ? WEXITSTATUS(waitStatus) : 0,
          .signal = WIFSIGNALED(waitStatus) ? WTERMSIG(waitStatus) : 0,
          .peakMemory = peakKilobytes << 10};
}

std::string Exit::describe() const {
  return signal != 0
             ? "was killed by signal " + std::to_string(signal) + " (" + sigdescr_np(signal) + ")"
             : "exited with code " + std::to_string(code);
}

// posix_spawn cannot tie a child's life to ours, or confine it before its first instruction.
Expected<std::unique_ptr<Process>> Process::start(Command command) {
  std::vector<char *> arguments = pointersTo(command.arguments);
  std::vector<char *> environment = pointersTo(command.environment);
  pid_t parent = getpid();
  volatile int cause = 0;
  pid_t id = vfork(); // NOLINT(bugprone-unsafe-functions): fork would copy all the page tables
  if (id == 0) {
    becomeProgram(command, arguments.data(), environment.data(), parent);
    cause = errno;
    _exit(EXIT_FAILURE);
  }
  if (id < 0)
    return fileError("run", command.arguments.front(), errnoAsErrorCode());
  std::unique_ptr<Process> process(new Process(id));
  if (cause != 0)
    return fileError("run", command.arguments.front(), {cause, std::generic_category()});
  return process;
}

Process::~Process() {
  if (!reaped_) {
    kill();
    wait();
  }
}

void Process::kill() {
  std::scoped_lock lock(mutex_);
  if (!reaped_)
    ::kill(-id_, SIGKILL);
}

Exit Process::wait() {
  // The id stays ours until it is reaped, so kill() cannot hit another process.
  siginfo_t info{};
  sys::RetryAfterSignal(-1, waitid, P_PID, static_cast<id_t>(id_), &info, WEXITED | WNOWAIT);
  std::scoped_lock lock(mutex_);
  int status = 0;
  rusage usage{};
  wait4(id_, &status, 0, &usage);
  reaped_ = true;
  return Exit::of(status, usage.ru_maxrss);
}

uint64_t Process::residentMemory() const {
  uint64_t totalPages = 0;
  uint64_t residentPages = 0;
  std::ifstream("/proc/" + std::to_string(id_) + "/statm") >> totalPages >> residentPages;
  return residentPages * getpagesize();
}

bool Process::isAsleep() const {
  std::error_code code;
  for (sys::fs::directory_iterator thread("/proc/" + Twine(id_) + "/task", code), end;
       !code && thread != end; thread.increment(code)) {
    std::string status;
    std::getline(std::ifstream(thread->path() + "/stat"), status);
    if (!StringRef(status).rsplit(") ").second.starts_with("S"))
      return false;
  }
  return !code;
}

void Cancellation::cancel() {
  std::scoped_lock lock(mutex_);
  cancelled_ = true;
  if (process_ != nullptr)
    process_->kill();
}

bool Cancellation::isCancelled() const {
  std::scoped_lock lock(mutex_);
  return cancelled_;
}

Cancellation::Scope::Scope(Cancellation &cancellation, Process &process)
    : cancellation_(cancellation) {
  std::scoped_lock lock(cancellation.mutex_);
  cancellation.process_ = &process;
  if (cancellation.cancelled_)
    process.kill();
}

Cancellation::Scope::~Scope() {
  std::scoped_lock lock(cancellation_.mutex_);
  cancellation_.process_ = nullptr;
}

} // namespace postlink::server
