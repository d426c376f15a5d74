// A client starts the daemon while the driver is still at its first steps. The daemon uses that
// time to start what the link will need.
#pragma once

#include "server/job/context.h"

namespace postlink::server {

// `program` is the path of a back end. A failure is left to the link.
void warmUp(const std::string &program, bool linksOnFarm, const Services &services);

} // namespace postlink::server
