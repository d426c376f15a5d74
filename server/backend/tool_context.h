// One external tool as one job runs it: its program, arguments, environment and working directory.
// It says whether a cached result's dependencies hold here. It keeps those answers, so it must not
// outlive its job's actions. Thread-safe.
#pragma once

#include "proto/action.pb.h"
#include "server/backend/fingerprints.h"
#include "server/process/sandbox.h"

#include <unordered_map>

namespace postlink::server {

struct DependencyMismatch {
  // Of the values that differ, as they are in this context.
  Digest digest;
  // Names the first of them, such as "the variable CL_CONFIG_USE_VECTORIZER".
  std::string description;
};

class ToolContext {
public:
  // `sandbox` is null for the owner's own program.
  static llvm::Expected<std::shared_ptr<ToolContext>>
  create(ToolLocation location, const google::protobuf::RepeatedPtrField<v1::Argument> &arguments,
         const Sandbox *sandbox, Fingerprints &fingerprints);

  // For arguments that select the same host CPU or target CPU.
  std::shared_ptr<ToolContext> withArguments(llvm::ArrayRef<v1::Argument> arguments) const;

  const ToolDescriptor &getDescriptor() const { return *location_.descriptor; }
  const ToolLocation &getLocation() const { return location_; }
  const Sandbox *getSandbox() const { return sandbox_; }
  const ToolFiles &getFiles() const { return fingerprint_->files; }
  // The part of each action's key that describes the tool.
  const work::RunTool &getMessage() const { return message_; }

  // The real path of the directory that the tool is installed in, without a final slash.
  const std::string &getPrefix() const { return prefix_; }
  // Replaces the prefix as work::Dependencies describes.
  std::string removePrefix(llvm::StringRef text) const;

  // The current state of each kind of dependency. Empty for an absent variable or file.
  std::string digestVariable(llvm::StringRef name) const;
  std::string digestEnvironment() const;
  std::string describeFile(llvm::StringRef path, work::Dependencies::File::Query query) const;
  llvm::Expected<std::shared_ptr<const Fingerprint>>
  findLibraries(llvm::ArrayRef<std::string> names) const {
    return fingerprints_.getFingerprint(location_, names);
  }

  // Both take a serialized work::Dependencies.
  bool isSubjectOf(llvm::StringRef dependencies) { return check(dependencies).isSameTool; }
  std::optional<DependencyMismatch> findMismatch(llvm::StringRef dependencies) {
    return check(dependencies).mismatch;
  }

private:
  struct CheckResult {
    bool isSameTool = false;
    std::optional<DependencyMismatch> mismatch;
  };

  ToolContext(ToolLocation location, const Sandbox *sandbox, Fingerprints &fingerprints)
      : location_(std::move(location)), sandbox_(sandbox), fingerprints_(fingerprints) {}
  CheckResult check(llvm::StringRef dependencies);
  std::optional<DependencyMismatch> compareWith(const work::Dependencies &recorded) const;

  ToolLocation location_;
  const Sandbox *sandbox_;
  Fingerprints &fingerprints_;
  std::shared_ptr<const Fingerprint> fingerprint_;
  work::RunTool message_;
  std::string prefix_;
  // The same directory as the program's path spells it.
  std::string givenPrefix_;
  std::mutex mutex_;
  std::unordered_map<std::string, CheckResult> checked_;
};

using ToolContextPtr = std::shared_ptr<ToolContext>;

// How describeFile() starts for each type of file.
constexpr llvm::StringLiteral directoryState = "directory";
constexpr llvm::StringLiteral specialFileState = "special";

} // namespace postlink::server
