// The toolchains that the operator named with --toolchain. A caller over TCP gets only these, and
// selects among them by fingerprint, never by path.
#pragma once

#include "proto/support/temporary_directory.h"
#include "server/backend/tool_context.h"

namespace postlink::server {

class ListedToolchains {
public:
  explicit ListedToolchains(Fingerprints &fingerprints) : fingerprints_(fingerprints) {}

  llvm::Error addToolchain(llvm::StringRef prefix);

  // The listed tool that a back end without a program asks for. Fails with a CallError.
  llvm::Expected<ToolContextPtr> resolveBackend(const ToolDescriptor &descriptor,
                                                const v1::Backend &backend) const;

private:
  llvm::Error prepareSandbox();
  llvm::Error addTool(ToolLocation tool);

  Fingerprints &fingerprints_;
  // The tools may read the toolchains and the system's libraries, and write to `scratchRoot_`.
  Sandbox sandbox_;
  std::optional<TemporaryDirectory> scratchRoot_;
  std::vector<ToolLocation> tools_;
};

} // namespace postlink::server
