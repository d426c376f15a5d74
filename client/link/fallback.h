// What postlink cannot do, the toolchain's own tool does.
#pragma once

#include "client/rpc/session.h"

namespace postlink::client {

// Whether the toolchain should take over after this failure. It should not after a back end's own
// verdict, or after a failure that has been reported. A fallback reason is counted here.
bool fallsBack(const v1::Failure &failure, Session &session);

// To be called once the toolchain has succeeded after fallsBack(). Counts a failure that had no
// fallback reason, since only now is it known that the input was not at fault.
void countRejectedInput(v1::Failure failure, Session &session);

// Warns on stderr, once per link, if the count is lost or there is no daemon to show it.
void countFallback(const v1::Failure &failure, Session &session);

} // namespace postlink::client
