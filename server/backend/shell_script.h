// A shell copies its whole environment as it starts, but a script can use only the variables that
// it names. So a wrapper such as
//
//   exec "$SITE_ROOT/bin/ocloc" "$@"
//
// depends on SITE_ROOT and not on SSH_TTY. Every word counts as a name, which errs on the safe
// side.
#pragma once

#include <llvm/ADT/StringRef.h>

#include <set>
#include <string>

namespace postlink::server {

// Adds the variables that a shell may read while it runs `script`, except PATH. Returns false if
// the script can read variables that it does not name, as with `eval`.
bool addScriptVariables(llvm::StringRef script, std::set<std::string> &variables);

} // namespace postlink::server
