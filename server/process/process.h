// Child processes of the daemon. LLVM's own functions cannot give a child a socket, a working
// directory or a process group.
#pragma once

#include "proto/support/environment.h"
#include "server/process/file_observer.h"
#include "server/process/sandbox.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/Support/Error.h>

#include <chrono>
#include <mutex>
#include <sys/types.h>

namespace postlink::server {

// Zero is no limit.
struct Confinement {
  std::chrono::seconds workerTimeout{};
  std::chrono::seconds toolTimeout{};
  // For each process.
  uint64_t memory = 0;
};

struct Command {
  std::vector<std::string> arguments; // the program's path first
  Environment environment;
  std::string directory; // empty for the daemon's own
  // Descriptors for the standard streams. -1 is /dev/null.
  int input = -1;
  int output = -1;
  int errors = -1;
  // Further descriptors, which the child gets under consecutive numbers.
  std::vector<int> inheritedDescriptors;
  int firstInheritedNumber = 0;
  // Zero is no limit.
  uint64_t memoryLimit = 0;
  const Sandbox *sandbox = nullptr;
  const FileObserver *fileObserver = nullptr;
};

struct Exit {
  int code = 0;
  int signal = 0;
  uint64_t peakMemory = 0;

  static Exit of(int waitStatus, uint64_t peakKilobytes);
  bool succeeded() const { return code == 0 && signal == 0; }
  // Such as "exited with code 1".
  std::string describe() const;
};

// The daemon's own files are private, but those of its children get this umask.
void setChildUmask(mode_t mask);

// Leads its own process group, which is killed if the object goes before wait() is called. The
// process is also killed when the thread that started it ends, and so when the daemon is killed.
class Process {
public:
  static llvm::Expected<std::unique_ptr<Process>> start(Command command);
  Process(const Process &) = delete;
  Process &operator=(const Process &) = delete;
  ~Process();

  // May be called from another thread at any time.
  void kill();
  Exit wait();
  uint64_t residentMemory() const;
  // Whether none of its threads is running or in uninterruptible sleep.
  bool isAsleep() const;

private:
  explicit Process(pid_t id) : id_(id) {}

  pid_t id_;
  std::mutex mutex_;
  bool reaped_ = false;
};

// Lets one thread stop the process that another is waiting for.
class Cancellation {
public:
  void cancel();
  bool isCancelled() const;

  // While it lives, cancel() kills the process.
  class Scope {
  public:
    Scope(Cancellation &cancellation, Process &process);
    Scope(const Scope &) = delete;
    Scope &operator=(const Scope &) = delete;
    ~Scope();

  private:
    Cancellation &cancellation_;
  };

private:
  mutable std::mutex mutex_;
  bool cancelled_ = false;
  Process *process_ = nullptr;
};

} // namespace postlink::server
