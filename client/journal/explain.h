// `postlink explain`: where a link's time went, what it redid, and why.
#pragma once

#include "proto/config/settings.h"

namespace postlink::client {

struct ExplainOptions {
  // A number from the list, or part of an output's path. Empty for the last link.
  std::string link;
  bool list = false;
};

llvm::Error explain(const ExplainOptions &options, const Settings &settings);

} // namespace postlink::client
