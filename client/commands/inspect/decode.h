// Gives property values their meaning: aspects by name, constants with their defaults, and so on.
#pragma once

#include "client/formats/property_file.h"

#include <llvm/Support/JSON.h>

namespace postlink::client {

struct DecodedSet {
  std::string name;
  std::vector<std::pair<std::string, llvm::json::Value>> entries;
};

std::vector<DecodedSet> decode(const PropertySets &sets);

} // namespace postlink::client
