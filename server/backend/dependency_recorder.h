// Turns what a run was observed to consult into the dependencies of its result.
//
// Raw observations differ from machine to machine, so three kinds of path are left out: the files
// that the tool's fingerprint covers by content, the directories that lead to other paths, and
// temporary files. A library that the tool looks for is also recorded by name, since another
// machine may find it in another directory.
#pragma once

#include "server/backend/tool_context.h"
#include "server/backend/tool_observer.h"

namespace postlink::server {

// Returns a serialized work::Dependencies. Fails with the reason if the result must not be reused,
// as when the tool wrote a file besides its outputs.
llvm::Expected<std::string> recordDependencies(Observation &observation, const ToolContext &tool);

} // namespace postlink::server
