// All that differs between the external tools that postlink runs and caches. The client and the
// daemon both read this table, and no other file branches on which tool it is.
#pragma once

#include "proto/postlink.pb.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/StringRef.h>

#include <optional>
#include <vector>

namespace postlink {

enum class FlagValue : uint8_t { None, Word, CompilerOptions, InputFile, OutputFile };

struct ToolFlag {
  // Without dashes. A name that ends in '=' has its value in the same argument, and an empty name
  // is a positional argument.
  llvm::StringRef name;
  FlagValue value = FlagValue::None;
  FlagValue secondValue = FlagValue::None;
};

// A linear estimate from the size of the inputs, for an action that has no recorded cost.
struct CostModel {
  uint64_t fixedMicroseconds = 0;
  double microsecondsPerByte = 0;
  uint64_t fixedMemory = 0;
  uint64_t memoryPerByte = 0;
};

// How a tool is kept loaded between runs. Each run is a fork of the resident process.
enum class Residency : uint8_t {
  None,
  // Stopped before main.
  BeforeMain,
  // Its main can be called twice, and has compiled a trivial module with the same arguments.
  AfterTrivialRun,
  // The OpenCL CPU driver has built a trivial module, and main has not run.
  AfterOpenClBuild,
};

// For a compiler that takes a list of devices and writes a fat binary.
struct DeviceListSyntax {
  llvm::StringRef deviceFlag;
  llvm::StringRef optionsFlag;
  // Followed by device names, then by options for those devices.
  llvm::StringRef deviceOptionsFlag;
  // Followed by a device's name, it prints the IP version.
  llvm::StringRef identifyCommand;
};

struct ToolDescriptor {
  // The program's file name, which is also the name of its shim.
  llvm::StringRef name;
  // For Backend.tool. A tool without one is selected by Backend.name.
  std::optional<v1::Tool> protocolValue;
  v1::Step::Stage stage = v1::Step::STAGE_COMPILE;
  // Relative to a DPC++ prefix. Empty for a tool that is found on PATH.
  llvm::StringRef installDirectory;

  llvm::StringRef inputExtension;
  llvm::StringRef outputExtension;
  // The flags that name the inputs and outputs, and all others that a farm accepts.
  std::vector<ToolFlag> flags;
  // Without these arguments, the tool reads or writes files other than those named.
  std::vector<llvm::StringRef> requiredArguments;
  // Whether a flag, given without dashes or value, changes which files a run writes.
  bool (*changesOutputFiles)(llvm::StringRef flagName) = nullptr;
  // The tool also reads files that are named like its input, with these in place of the extension.
  std::vector<llvm::StringRef> siblingInputSuffixes;
  // Whether a farm may run the tool on this input. Null allows any.
  bool (*isSafeInput)(llvm::StringRef input) = nullptr;
  llvm::StringRef safeInputDescription;

  // Libraries that the tool opens by name after it has started.
  std::vector<llvm::StringRef> runtimeLibraries;
  bool loadsOpenClDrivers = false;
  // If not empty, the tool compiles for the host CPU unless it is given this flag.
  llvm::StringRef targetCpuFlag;

  // If set, each device is an action of its own.
  std::optional<DeviceListSyntax> deviceListSyntax;

  // The programs whose output passes/spirv reproduces, each as digestFile() in hexadecimal.
  std::vector<llvm::StringRef> reproducedPrograms;

  Residency residency = Residency::None;
  // How many runs with equal arguments come first, where the start costs more than one run saves.
  unsigned runsBeforeResidency = 0;
  bool usesFastAllocator = false;
  CostModel cost;
};

llvm::ArrayRef<ToolDescriptor> getToolDescriptors();

// Both return null for an unknown tool.
const ToolDescriptor *findToolDescriptor(llvm::StringRef programPath);
const ToolDescriptor *findToolDescriptor(const v1::Backend &backend);

} // namespace postlink
