// `postlink doctor`: checks all that a link needs, and says how to mend what is wrong.
#pragma once

#include "client/rpc/session.h"

namespace postlink::client {

// Fails if a check does.
llvm::Error doctor(Session &session);

} // namespace postlink::client
