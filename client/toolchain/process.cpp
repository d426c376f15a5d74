#include "client/toolchain/process.h"

#include "proto/support/files.h"
#include "proto/support/text.h"

#include <llvm/Support/Errno.h>
#include <llvm/Support/FileSystem.h>

#include <atomic>
#include <csignal>
#include <fcntl.h>
#include <mutex>
#include <semaphore.h>
#include <set>
#include <spawn.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

using namespace llvm;

namespace postlink::client {
namespace {

sem_t interrupted;
std::atomic<int> caughtSignal;
std::mutex childrenMutex;
// As kill() takes them: negative for a whole process group.
std::set<pid_t> children;

void handleInterruptsWith(sighandler_t handler) {
  for (int number : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction now{};
    if (sigaction(number, nullptr, &now) == 0 && now.sa_handler != SIG_IGN)
      std::signal(number, handler);
  }
}

// After an interrupt, the clean-up thread ends the process by that signal.
void yieldToInterrupt() {
  while (caughtSignal != 0)
    pause();
}

} // namespace

Expected<pid_t> startProcess(ProcessSpec spec) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (auto [stream, path] : enumerate(spec.streams))
    if (!path.empty())
      posix_spawn_file_actions_addopen(
          &actions, static_cast<int>(stream), path.c_str(),
          stream == STDIN_FILENO ? O_RDONLY : O_WRONLY | O_CREAT | O_APPEND, S_IRUSR | S_IWUSR);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  if (spec.startsSession)
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);

  pid_t id = 0;
  int cause = posix_spawnp(&id, spec.arguments.front().c_str(), &actions, &attributes,
                           pointersTo(spec.arguments).data(), pointersTo(spec.environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (cause != 0)
    return fileError("run", spec.arguments.front(), {cause, std::generic_category()});
  return id;
}

Expected<ExitStatus> runProcess(ProcessSpec spec) {
  // If our parent left it ignored, the exit status would be discarded.
  std::signal(SIGCHLD, SIG_DFL);
  std::string program = spec.arguments.front();
  bool startsSession = spec.startsSession;
  std::unique_lock lock(childrenMutex);
  Expected<pid_t> id = startProcess(std::move(spec));
  if (!id)
    return id.takeError();
  pid_t target = startsSession ? -*id : *id;
  children.insert(target);
  lock.unlock();

  int status = 0;
  pid_t reaped = sys::RetryAfterSignal(-1, waitpid, *id, &status, 0);
  std::error_code cause = errnoAsErrorCode();
  yieldToInterrupt();
  lock.lock();
  children.erase(target);
  if (reaped != *id)
    return fileError("wait for", program, cause);
  return WIFEXITED(status) ? ExitStatus{WEXITSTATUS(status)}
                           : ExitStatus{128 + WTERMSIG(status), WTERMSIG(status)};
}

int propagateExitStatus(ExitStatus status) {
  if (status.signal != 0) {
    std::signal(status.signal, SIG_DFL);
    std::raise(status.signal);
  }
  return status.code;
}

// The clean-up is not async-signal-safe, so the handler wakes a thread for it.
void holdInterrupts() {
  sem_init(&interrupted, 0, 0);
  handleInterruptsWith([](int number) {
    caughtSignal = number;
    sem_post(&interrupted);
  });
}

void cleanUpOnInterrupt(std::string directory) {
  std::thread([directory = std::move(directory)] {
    sys::RetryAfterSignal(-1, sem_wait, &interrupted);
    // Never unlocked, so that no other child starts.
    childrenMutex.lock();
    for (pid_t child : children)
      kill(child, caughtSignal);
    // Children and our other threads can add files for as long as the directory is there.
    for (int tries = 0; tries < 100 && sys::fs::exists(directory); ++tries)
      std::ignore = sys::fs::remove_directories(directory);
    releaseInterrupts();
  }).detach();
}

void releaseInterrupts() {
  handleInterruptsWith(SIG_DFL);
  if (caughtSignal != 0)
    std::raise(caughtSignal);
}

} // namespace postlink::client
