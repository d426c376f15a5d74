#include "server/backend/tool_observer.h"

#include "server/backend/program_kind.h"
#include "server/process/preload/protocol.h"

#include <llvm/ADT/StringExtras.h>

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

using namespace llvm;

namespace postlink::server {
namespace {

using preload::VariableLog;

// Read without the C library: by the dynamic loader, and by the start-up code of Intel's compiler.
constexpr std::array alwaysReadVariables{"LD_AUDIT", "LD_DEBUG", "LD_DYNAMIC_WEAK",
                                         "INTEL_ISA_DISABLE"};

template <class Value> bool writeField(const FileDescriptor &log, off_t offset, Value value) {
  return pwrite(log.get(), &value, sizeof value, offset) == sizeof value;
}

template <class Value> Value readField(const FileDescriptor &log, off_t offset, Value onFailure) {
  Value value{};
  return pread(log.get(), &value, sizeof value, offset) == sizeof value ? value : onFailure;
}

FileDescriptor createVariableLog() {
  FileDescriptor log(memfd_create("variables", MFD_CLOEXEC));
  // The first name is empty, so that a NUL precedes every other.
  return ftruncate(log.get(), sizeof(VariableLog)) == 0 &&
                 writeField<int32_t>(log, offsetof(VariableLog, unobservedProgramCount), 1) &&
                 writeField<uint32_t>(log, offsetof(VariableLog, usedBytes), 1)
             ? std::move(log)
             : FileDescriptor();
}

} // namespace

bool ToolObserver::prepareCommand(Command &command, Preload preload) {
  command.fileObserver = &fileObserver_;
  observation_.variables = {alwaysReadVariables.begin(), alwaysReadVariables.end()};
  if (preload == Preload::Nothing ||
      identifyProgram(command.arguments.front()) == ProgramKind::Static)
    return true;

  std::string libraries;
  auto addLibrary = [&](StringRef name, int number) {
    descriptors_.emplace_back(open(pathIn(shimDirectory(), name).c_str(), O_RDONLY | O_CLOEXEC));
    libraries += "/proc/self/fd/" + std::to_string(number) + " ";
  };
  descriptors_.push_back(createVariableLog());
  addLibrary("variable-observer.so", preload::variableObserverDescriptor);
  if (preload >= Preload::ForkServer)
    addLibrary("fork-server.so", preload::forkServerDescriptor);
  // With this allocator, a translation takes about a quarter less time.
  if (preload >= Preload::FastAllocator)
    libraries += POSTLINK_FAST_ALLOCATOR " ";
  if (!all_of(descriptors_, [](const FileDescriptor &file) { return static_cast<bool>(file); })) {
    descriptors_.clear();
    return false;
  }

  command.firstInheritedNumber = preload::variableLogDescriptor;
  for (const FileDescriptor &file : descriptors_)
    command.inheritedDescriptors.push_back(file.get());
  // The loader uses the last entry of a name, and the library then removes this one.
  command.environment.push_back("LD_PRELOAD=" + libraries +
                                findVariable(command.environment, "LD_PRELOAD").value_or("").str());
  return true;
}

bool ToolObserver::readVariableLog() {
  if (descriptors_.empty())
    return !std::exchange(observation_.readsWholeEnvironment, true);
  const FileDescriptor &log = descriptors_.front();
  constexpr uint32_t capacity = sizeof VariableLog::names;
  auto usedBytes = readField<uint32_t>(log, offsetof(VariableLog, usedBytes), capacity + 1);
  std::string names(std::min(usedBytes, capacity) - std::min(consumedLogBytes_, usedBytes), '\0');
  bool isComplete =
      usedBytes <= capacity &&
      pread(log.get(), names.data(), names.size(),
            offsetof(VariableLog, names) + consumedLogBytes_) == std::ssize(names) &&
      readField<int32_t>(log, offsetof(VariableLog, unobservedProgramCount), 1) == 0 &&
      lseek(log.get(), 0, SEEK_DATA) == preload::pageBytes;
  consumedLogBytes_ = std::min(usedBytes, capacity);

  bool isNew = !isComplete && !std::exchange(observation_.readsWholeEnvironment, true);
  observation_.hasRunShellScript =
      readField<uint8_t>(log, offsetof(VariableLog, hasRunShellScript), 1) != 0;
  for (StringRef entry : split(names, '\0')) {
    if (entry.contains('='))
      observation_.assignments.push_back(entry.str());
    else if (!entry.empty())
      isNew |= observation_.variables.insert(entry.str()).second;
  }
  return isNew;
}

bool ToolObserver::updateObservation() {
  bool hasNewFiles = observation_.files.merge(fileObserver_.takeAccesses());
  return readVariableLog() || hasNewFiles;
}

} // namespace postlink::server
