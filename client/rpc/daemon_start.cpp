#include "client/rpc/daemon_start.h"

#include "client/toolchain/process.h"
#include "client/toolchain/real_tools.h"
#include "proto/support/execution_context.h"

#include <llvm/Support/MemoryBuffer.h>

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

using namespace llvm;
using namespace std::chrono_literals;

namespace postlink::client {
namespace {

constexpr auto startTimeout = 20s;

Expected<FileDescriptor> startDaemon(const Settings &settings, Expecting expecting,
                                     int triesLeft = 2) {
  const std::string &directory = settings.dir;
  std::string program = besideThisProgram("postlinkd");
  // What it prints before its log is open.
  std::string errors = pathIn(directory, "start.log");
  if (!FileDescriptor(
          open(errors.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, S_IRUSR | S_IWUSR)))
    return fileError("write", errors, errnoAsErrorCode());
  std::string owner = std::to_string(settings.lastingDaemon ? 0 : getpid());
  std::string tool = expecting == Expecting::Link
                         ? expectedToOptional(findTool("llvm-spirv", settings)).value_or("")
                         : "";
  Expected<pid_t> daemon =
      startProcess({.arguments = {program, "--dir", directory, "--background", "--owner", owner,
                                  "--expect-tool", tool, "--context", getOwnContextId()},
                    .streams = {"/dev/null", "/dev/null", errors},
                    .startsSession = true});
  if (!daemon)
    return daemon.takeError();

  for (auto deadline = std::chrono::steady_clock::now() + startTimeout;
       std::chrono::steady_clock::now() < deadline; std::this_thread::sleep_for(500us)) {
    // This fails, and gives no status, if our parent left SIGCHLD ignored.
    int status = 0;
    pid_t exited = waitpid(*daemon, &status, WNOHANG);
    if (FileDescriptor socket = connectToDaemon(directory, getOwnContextId()))
      return socket;
    // It was killed or told to stop before we reached it.
    if (exited > 0 && (WIFSIGNALED(status) || WEXITSTATUS(status) == 0) && triesLeft != 0)
      return startDaemon(settings, expecting, triesLeft - 1);
    if (exited != 0)
      break;
  }
  auto messages = MemoryBuffer::getFile(errors);
  return createStringError("the daemon did not start: " +
                           (messages && (*messages)->getBufferSize() != 0
                                ? (*messages)->getBuffer().trim().str()
                                : "see " + pathIn(directory, file_name::log)));
}

} // namespace

ucred getPeer(const FileDescriptor &socket) {
  ucred peer{.pid = 0, .uid = static_cast<uid_t>(-1), .gid = static_cast<gid_t>(-1)};
  socklen_t size = sizeof peer;
  getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size);
  return peer;
}

const std::string &getOwnContextId() {
  static const std::string contextId = getExecutionContextId();
  return contextId;
}

FileDescriptor connectToDaemon(const std::string &directory, StringRef contextId) {
  // A socket's path may have only 107 bytes, so it is reached through its open directory.
  FileDescriptor parent(open(directory.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  FileDescriptor connection(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (!parent || !connection)
    return FileDescriptor();
  sockaddr_un address{.sun_family = AF_UNIX};
  copy("/proc/self/fd/" + std::to_string(parent.get()) + "/" + getDaemonFiles(contextId).socket,
       address.sun_path);

  if (connect(connection.get(), reinterpret_cast<sockaddr *>(&address), sizeof address) != 0 ||
      getPeer(connection).uid != geteuid())
    return FileDescriptor();
  return connection;
}

Expected<FileDescriptor> connectOrStart(const Settings &settings, Expecting expecting,
                                        bool &started) {
  const std::string &directory = settings.dir;
  if (FileDescriptor socket = connectToDaemon(directory, getOwnContextId()))
    return socket;
  if (Error error = prepareDirectory(directory))
    return error;
  Expected<FileDescriptor> lock = lockFile(pathIn(directory, file_name::startLock), startTimeout);
  if (FileDescriptor socket = connectToDaemon(directory, getOwnContextId())) {
    consumeError(lock.takeError());
    return socket;
  }
  if (!lock)
    return lock.takeError();
  started = true;
  return startDaemon(settings, expecting);
}

void startAhead(const Settings &settings) {
  if (!settings.lastingDaemon || connectToDaemon(settings.dir, getOwnContextId()) ||
      errorToBool(prepareDirectory(settings.dir)))
    return;
  // Another client holds the lock while it starts the daemon.
  if (errorToBool(lockFile(pathIn(settings.dir, file_name::startLock), 0s).takeError()))
    return;
  consumeError(startProcess({.arguments = {besideThisProgram("postlink"), "start"},
                             .streams = {"/dev/null", "/dev/null", "/dev/null"}})
                   .takeError());
}

} // namespace postlink::client
