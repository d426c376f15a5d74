// What the daemon shares with the two libraries that it preloads into tools.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <cstring>

namespace postlink::preload {

// Descriptors that a tool inherits. LD_PRELOAD names the libraries by these, because it cannot
// hold a path with a space or a colon.
constexpr int variableLogDescriptor = 40;
constexpr int variableObserverDescriptor = 41;
constexpr int forkServerDescriptor = 42;

constexpr size_t pageBytes = 4096;

// The layout of the memory file that the variable observer writes to.
struct VariableLog {
  // A hole in the file. It is allocated once any process reads it.
  std::array<char, pageBytes> canary;
  // Programs that were started and whose observer has not begun to log.
  std::atomic<int32_t> unobservedProgramCount;
  std::atomic<bool> hasRunShellScript;
  // May exceed the size of `names`, which is then incomplete.
  std::atomic<uint32_t> usedBytes;
  // Each ends in NUL. An entry NAME=VALUE is a variable that the program has set.
  std::array<char, size_t{1} << 20> names;
};

inline bool isShell(const char *programPath) {
  const char *slash = std::strrchr(programPath, '/');
  return slash != nullptr && (std::strcmp(slash, "/dash") == 0 || std::strcmp(slash, "/bash") == 0);
}

// The second argument of a chdir call that the file observer does not record.
constexpr uint32_t unobservedCallMarker = 0x706c6e6b;

// A SPIR-V module with one empty kernel.
constexpr std::array<uint32_t, 30> trivialModule{
    0x07230203, 0x00010000, 0, 5,   0, // version 1.0, with identifiers below 5
    0x00020011, 4,                     // OpCapability Addresses
    0x00020011, 6,                     // OpCapability Kernel
    0x0003000e, 2,          2,         // OpMemoryModel Physical64 OpenCL
    0x0004000f, 6,          1, 'k',    // OpEntryPoint Kernel %1 "k"
    0x00020013, 2,                     // %2 = OpTypeVoid
    0x00030021, 3,          2,         // %3 = OpTypeFunction %2
    0x00050036, 2,          1, 0,   3, // %1 = OpFunction %2 None %3
    0x000200f8, 4,                     // %4 = OpLabel
    0x000100fd,                        // OpReturn
    0x00010038};                       // OpFunctionEnd

// The fork server's messages on its standard input, in the frames of server/process/channel.h.

// Followed by strings, each ending in NUL: the working directory, the arguments, the variables.
struct Request {
  enum class Kind : uint64_t { RunInFork, RunInServer, BuildOpenClProgram };

  Kind kind;
  uint32_t argumentCount;
  uint32_t variableCount;
};

// Sent once when the server is ready, and then after each run.
struct Reply {
  int64_t waitStatus;
  uint64_t peakKilobytes;
};

} // namespace postlink::preload
