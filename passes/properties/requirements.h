// What a device must offer to run an image. The runtime checks it at launch, and ahead-of-time
// builds use it to leave the image out of a target's table. A function with
// !sycl_used_aspects !{!{!"fp64", i32 6}} gives
//
//   [SYCL/device requirements]
//   aspects = the list 6
#pragma once

#include "passes/image/image.h"
#include "passes/options.h"
#include "passes/properties/property_table.h"

#include <map>
#include <optional>

namespace postlink::passes {

struct Requirements {
  // From number to name, which is empty when the IR gives none.
  std::map<uint32_t, std::string> aspects;
  std::optional<uint32_t> subGroupSize;
};

Requirements addRequirements(const Image &image, const Options &options, PropertyTable &table);

} // namespace postlink::passes
