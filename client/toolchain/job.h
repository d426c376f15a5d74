// One command of the driver's plan.
#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/Support/Error.h>

#include <optional>
#include <string>
#include <vector>

namespace postlink::client {

using Command = std::vector<std::string>;

enum class JobKind : uint8_t {
  Unbundle,
  ReadSpirv,    // spirv-to-ir-wrapper, which copies bitcode unchanged
  Dependencies, // clang-offload-deps, which lists the device symbols of a host program
  Link,
  PostLink,
  TransformTable,
  Backend,
  Wrap,
  LinkerWrapper, // the new offload driver's whole link
  Other,
};

struct Job {
  Command arguments;

  // llvm-foreach runs the rest of its arguments once for each line of a file.
  bool isForEach() const;
  // What is run: for llvm-foreach, the inner command.
  llvm::ArrayRef<std::string> command() const;
  JobKind kind() const;

  // Flags match with one dash or two, and values as "-name=VALUE" or "-name VALUE".
  bool has(llvm::StringRef name) const;
  bool hasOnlyFlags(llvm::ArrayRef<llvm::StringRef> names) const;
  llvm::SmallVector<llvm::StringRef, 2> values(llvm::StringRef name) const;
  llvm::StringRef value(llvm::StringRef name) const;
  // The arguments of command() that are neither flags nor the value of -o.
  llvm::SmallVector<llvm::StringRef, 4> operands() const;

  // The files under `folder` that the arguments name.
  llvm::SmallVector<llvm::StringRef, 4> filesUnder(llvm::StringRef folder) const;
};

struct DriverPlan {
  std::vector<Job> jobs;
  // What the driver has to say about the command line.
  std::string warnings;
  std::vector<std::string> configurationFiles;
};

// Reads what `-###` prints. Nothing if that holds an error or a line that cannot be read.
std::optional<DriverPlan> parseDriverPlan(llvm::StringRef text);

// The jobs' arguments, with each file under `scratch` as its number and extension. It is the same
// for plans that differ only in those random names.
Command withoutRandomNames(llvm::ArrayRef<Job> jobs, llvm::StringRef scratch);

// Nothing if a response file cannot be read, or can be read only once, as a pipe can.
std::optional<Command> expandResponseFiles(llvm::ArrayRef<std::string> command);

// The lines of a file that lists paths.
llvm::Expected<std::vector<std::string>> readFileList(const std::string &path);

// Such as /tmp/icpx-433dec3260/main-4b4498.table. The driver removes that folder with all in it.
bool isDriversTemporary(llvm::StringRef path);

} // namespace postlink::client
