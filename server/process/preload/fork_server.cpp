// Two thirds of a small translation is llvm-spirv's start-up, and the CPU compiler needs 0.2 s to
// load its built-in functions. Preloaded into such a tool, this library stops it just before main,
// lets it compile a trivial module if asked to, and forks it from there for each request. So each
// run is still a process of its own, which no earlier input has touched.
//
// It uses only the C library, so that it brings no other symbols into the program.
#include "server/process/preload/protocol.h"

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/single_threaded.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

namespace postlink::preload {
namespace {

using Main = int (*)(int, char **, char **);
Main programsMain;
int nullDevice;

bool receive(void *data, size_t size) {
  return recv(STDIN_FILENO, data, size, MSG_WAITALL) == static_cast<ssize_t>(size);
}

// The next `count` strings, as a list that ends in null and has a free slot before its start.
char **takeStrings(char *&next, uint32_t count) {
  auto **slots = static_cast<char **>(std::calloc(count + size_t{2}, sizeof(char *)));
  char **list = slots + 1;
  for (uint32_t index = 0; index < count; ++index, next += std::strlen(next) + 1)
    list[index] = next;
  return list;
}

bool changeDirectory(const char *path) {
  return syscall(SYS_chdir, path, unobservedCallMarker) == 0;
}

// Runs after the destructors of what main has made, and before those of the program's globals.
// These would write to, and so copy, hundreds of the pages that it shares with the server.
void exitEarly(int code, void * /*unused*/) {
  _exit(std::fflush(nullptr) == 0 ? code : EXIT_FAILURE);
}

template <class Result, class... Arguments>
Result callOpenCl(const char *name, Arguments... arguments) {
  auto function = reinterpret_cast<Result (*)(Arguments...)>(dlsym(RTLD_DEFAULT, name));
  if (function == nullptr)
    _exit(EXIT_FAILURE);
  return function(arguments...);
}

// Through the OpenCL loader that the tool links to. Returns an exit code.
int buildOpenClProgram() {
  constexpr uint64_t cpuDeviceType = 2;
  constexpr void *none = nullptr;
  std::array<void *, 16> platforms{};
  callOpenCl<int>("clGetPlatformIDs", uint32_t{platforms.size()}, platforms.data(), none);
  for (void *platform : platforms) {
    void *device = nullptr;
    if (platform == nullptr ||
        callOpenCl<int>("clGetDeviceIDs", platform, cpuDeviceType, 1U, &device, none) != 0)
      continue;
    void *context = callOpenCl<void *>("clCreateContext", none, 1U, &device, none, none, none);
    void *program = callOpenCl<void *>("clCreateProgramWithIL", context, trivialModule.data(),
                                       sizeof trivialModule, none);
    return callOpenCl<int>("clBuildProgram", program, 1U, &device, "", none, none) == 0
               ? EXIT_SUCCESS
               : EXIT_FAILURE;
  }
  return EXIT_FAILURE;
}

// Returns a wait status.
int warmUp(const Request &request, char *strings) {
  if (!changeDirectory(*takeStrings(strings, 1)))
    _exit(EXIT_FAILURE);
  int code = request.kind == Request::Kind::BuildOpenClProgram
                 ? buildOpenClProgram()
                 : programsMain(static_cast<int>(request.argumentCount),
                                takeStrings(strings, request.argumentCount), environ);
  if (std::fflush(nullptr) != 0 || !changeDirectory("/"))
    _exit(EXIT_FAILURE);
  return W_EXITCODE(code & 0xff, 0);
}

int runProgram(const Request &request, char *strings) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const char *workingDirectory = *takeStrings(strings, 1);
  char **arguments = takeStrings(strings, request.argumentCount);
  char **variables = takeStrings(strings, request.variableCount) - 1;
  // The variable observer's canary.
  variables[0] = environ[0];
  environ = variables;
  if (dup2(nullDevice, STDIN_FILENO) < 0 || close(nullDevice) != 0 ||
      !changeDirectory(workingDirectory))
    return EXIT_FAILURE;
  on_exit(exitEarly, nullptr);
  return programsMain(static_cast<int>(request.argumentCount), arguments, environ);
}

// Stands in for main, and returns only in a child.
int serve(int /*count*/, char ** /*arguments*/, char ** /*variables*/) {
  nullDevice = open("/dev/null", O_RDWR);
  // A fork would lose the threads that a constructor has started. The first client's working
  // directory must not stay in use.
  if (__libc_single_threaded == 0 || !changeDirectory("/"))
    _exit(EXIT_FAILURE);

  struct {
    uint64_t length = sizeof(Reply);
    Reply reply{};
  } answer;
  uint64_t length = 0;
  while (send(STDIN_FILENO, &answer, sizeof answer, MSG_NOSIGNAL) == sizeof answer &&
         receive(&length, sizeof length)) {
    auto *request = static_cast<Request *>(std::malloc(length));
    if (!receive(request, length))
      break;
    auto *strings = reinterpret_cast<char *>(request + 1);
    if (request->kind != Request::Kind::RunInFork) {
      // The tool may keep pointers to its arguments, so the request is not freed.
      answer.reply = {warmUp(*request, strings), 0};
      continue;
    }
    pid_t child = fork();
    if (child == 0)
      return runProgram(*request, strings);
    std::free(request);
    int status = 0;
    rusage usage{};
    if (child < 0 || wait4(child, &status, 0, &usage) != child)
      break;
    answer.reply = {status, static_cast<uint64_t>(usage.ru_maxrss)};
  }
  _exit(EXIT_SUCCESS);
}

} // namespace

// NOLINTNEXTLINE(readability-identifier-naming): the C library's function that calls main.
extern "C" int __libc_start_main(Main main, int count, char **arguments, void *initialize,
                                 void *finalize, void *finalizeLoader, void *stackEnd) {
  programsMain = main;
  // mimalloc has scanned the environment for its options, which do not change the tool's output.
  fallocate(variableLogDescriptor, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, pageBytes);
  auto start =
      reinterpret_cast<decltype(&__libc_start_main)>(dlsym(RTLD_NEXT, "__libc_start_main"));
  return start(serve, count, arguments, initialize, finalize, finalizeLoader, stackEnd);
}

} // namespace postlink::preload
