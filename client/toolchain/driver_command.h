// What can be told from a compiler's command line. Response files must be expanded already.
#pragma once

#include "client/toolchain/job.h"

namespace postlink::client {

// The directory of the driver's internal tools. Nothing unless `program` is a DPC++ driver itself,
// as opposed to another compiler or to a wrapper of any name.
std::optional<std::string> findDriverToolDirectory(llvm::StringRef program);

// Whether the command certainly links no device code, as a compile or a dry run.
bool stopsBeforeLinking(const Command &command);

// The command, followed by the arguments that the driver adds from its configuration files and
// from the environment. Nothing if a file cannot be read.
std::optional<Command> addImplicitArguments(Command command,
                                            llvm::ArrayRef<std::string> configurationFiles);

// Whether running the plan's jobs has the command's whole effect. It is false for a flag that is
// not known, and for a flag or variable for which the driver itself prints or writes something.
bool isDescribedByPlan(const Command &command);

} // namespace postlink::client
