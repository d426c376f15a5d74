// A cache key must cover the variables that a tool reads, and reading one is no system call.
// Preloaded into the tool, this library logs the name in each getenv call:
//
//   getenv("CL_CONFIG_DUMP_ASM")     logs that name, whether or not the variable is set
//   for (char **e = environ; ...)    reads the canary, so the whole environment counts
//
// The canary is an empty first entry of `environ`, in a page whose first use the daemon can detect.
// The library takes the slot of its own LD_PRELOAD entry for it, and adds that entry again at each
// execve. A shell copies the whole environment, so it gets no canary; the daemon reads its script.
//
// It uses only the C library, so that it brings no other symbols into the program.
#include "server/process/preload/protocol.h"

#include <algorithm>
#include <alloca.h>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace postlink::preload {
namespace {

constexpr std::array preloadPrefix = std::to_array("LD_PRELOAD=");
constexpr size_t preloadPrefixLength = preloadPrefix.size() - 1;

VariableLog *variableLog;
ino_t variableLogInode;
char emptyEntry;

bool isCanary(const char *entry) {
  return variableLog != nullptr && entry == variableLog->canary.data();
}

void logName(const char *name) {
  std::array<char, 256> framed{};
  size_t size = std::strlen(name) + 1;
  // Most names are read many times.
  if (size < framed.size()) {
    std::memcpy(framed.data() + 1, name, size);
    size_t used = std::min<size_t>(variableLog->usedBytes, variableLog->names.size());
    if (memmem(variableLog->names.data(), used, framed.data(), size + 1) != nullptr)
      return;
  }
  if (variableLog->usedBytes > variableLog->names.size())
    return;
  size_t offset = variableLog->usedBytes.fetch_add(size);
  if (offset + size <= variableLog->names.size())
    std::memcpy(variableLog->names.data() + offset, name, size);
}

char *getVariable(const char *name) {
  logName(name);
  size_t length = std::strlen(name);
  for (char **entry = environ; entry != nullptr && *entry != nullptr; ++entry)
    if (!isCanary(*entry) && std::strncmp(*entry, name, length) == 0 && (*entry)[length] == '=')
      return *entry + length + 1;
  return nullptr;
}

bool areDescriptorsInherited() {
  struct stat status{};
  return fcntl(variableLogDescriptor, F_GETFD) == 0 &&
         fcntl(variableObserverDescriptor, F_GETFD) == 0 &&
         fstat(variableLogDescriptor, &status) == 0 && status.st_ino == variableLogInode;
}

// May run after vfork, so it allocates only on the stack.
int executeProgram(const char *path, char *const *arguments, char *const *variables) {
  size_t count = 0;
  while (variables != nullptr && variables[count] != nullptr)
    ++count;
  auto **passed = static_cast<char **>(alloca((count + 2) * sizeof(char *)));
  char **end = std::copy_if(variables, variables + count, passed, [](const char *entry) {
    return !isCanary(entry) && entry != &emptyEntry;
  });

  if (areDescriptorsInherited()) {
    const char *others = "";
    for (char **entry = passed; entry != end; ++entry)
      if (std::strncmp(*entry, preloadPrefix.data(), preloadPrefixLength) == 0)
        others = *entry + preloadPrefixLength;
    size_t size = std::strlen(others) + 64;
    // The loader uses the last entry of a name.
    *end = static_cast<char *>(alloca(size));
    std::snprintf(*end++, size, "LD_PRELOAD=/proc/self/fd/%d %s", variableObserverDescriptor,
                  others);
  }
  *end = nullptr;
  ++variableLog->unobservedProgramCount;
  long result = syscall(SYS_execve, path, arguments, static_cast<void *>(passed));
  --variableLog->unobservedProgramCount;
  return static_cast<int>(result);
}

// Defining the symbol would miss the C library's own calls, and those of libraries that are opened
// with RTLD_DEEPBIND, as the GPU compiler is. So the function's first bytes become a jump.
template <class Function> bool redirectLibcFunction(const char *name, Function *replacement) {
  auto *code = static_cast<char *>(dlsym(RTLD_NEXT, name));
  Dl_info owner{};
  if (dladdr(code, &owner) == 0 || std::strstr(owner.dli_fname, "libc.so") == nullptr)
    return false;
  // endbr64; movabs $replacement, %rax; jmp *%rax
  std::array<uint8_t, 16> jump{0xf3, 0x0f, 0x1e, 0xfa, 0x48, 0xb8, 0,    0,
                               0,    0,    0,    0,    0,    0,    0xff, 0xe0};
  auto target = reinterpret_cast<uintptr_t>(replacement);
  std::memcpy(jump.data() + 6, &target, sizeof target);

  size_t offset = reinterpret_cast<uintptr_t>(code) % pageBytes;
  if (mprotect(code - offset, offset + jump.size(), PROT_READ | PROT_WRITE | PROT_EXEC) != 0)
    return false;
  std::memcpy(code, jump.data(), jump.size());
  mprotect(code - offset, offset + jump.size(), PROT_READ | PROT_EXEC);
  return true;
}

// True only if the commands come from a file: not from -c, nor from the standard input.
bool runsShellScript(char **arguments) {
  std::array<char, PATH_MAX> program{};
  if (readlink("/proc/self/exe", program.data(), program.size() - 1) < 0 ||
      !isShell(program.data()) || *arguments == nullptr)
    return false;
  for (++arguments; *arguments != nullptr && **arguments == '-'; ++arguments)
    if (std::strpbrk(*arguments, "cs") != nullptr)
      return false;
  return *arguments != nullptr;
}

// The library is linked with -z initfirst, so this runs before any other constructor.
[[gnu::constructor]] void startObserving(int /*count*/, char **arguments, char **variables) {
  char **end = variables;
  while (*end != nullptr)
    ++end;
  struct stat status{};
  if (end == variables || std::strncmp(end[-1], preloadPrefix.data(), preloadPrefixLength) != 0 ||
      fstat(variableLogDescriptor, &status) != 0 || status.st_size != sizeof(VariableLog))
    return;
  std::rotate(variables, end - 1, end);
  variables[0] = &emptyEntry;

  void *mapped = mmap(nullptr, sizeof(VariableLog), PROT_READ | PROT_WRITE, MAP_SHARED,
                      variableLogDescriptor, 0);
  if (mapped == MAP_FAILED)
    return;
  variableLog = static_cast<VariableLog *>(mapped);
  variableLogInode = status.st_ino;
  if (!redirectLibcFunction("execve", executeProgram) ||
      !redirectLibcFunction("getenv", getVariable))
    return;
  if (runsShellScript(arguments))
    variableLog->hasRunShellScript = true;
  else
    variables[0] = variableLog->canary.data();
  --variableLog->unobservedProgramCount;
}

// The C library compares the name with every entry when it changes a variable.
template <class... Arguments> int callWithoutCanary(const char *function, Arguments... arguments) {
  auto original = reinterpret_cast<int (*)(Arguments...)>(dlsym(RTLD_NEXT, function));
  bool hasCanary = environ != nullptr && isCanary(environ[0]);
  if (hasCanary)
    environ[0] = &emptyEntry;
  int result = original(arguments...);
  if (hasCanary)
    environ[0] = variableLog->canary.data();
  return result;
}

} // namespace

extern "C" int setenv(const char *name, const char *value, int replace) noexcept {
  if (variableLog != nullptr && (replace != 0 || getVariable(name) == nullptr)) {
    size_t size = std::strlen(name) + std::strlen(value) + 2;
    auto *assignment = static_cast<char *>(alloca(size));
    std::snprintf(assignment, size, "%s=%s", name, value);
    logName(assignment);
  }
  return callWithoutCanary("setenv", name, value, replace);
}

extern "C" int putenv(char *string) noexcept {
  if (variableLog != nullptr)
    logName(string);
  return callWithoutCanary("putenv", string);
}

extern "C" int unsetenv(const char *name) noexcept { return callWithoutCanary("unsetenv", name); }

} // namespace postlink::preload
