// What the translator's command line means for the writer.
#pragma once

#include <string>

namespace postlink::passes::spirv {

struct TranslatorOptions {
  // SPV_INTEL_fp_max_error, which the driver enables for CPU targets.
  bool allowsMaxError = false;
  // Describes a flag that the writer is not tested with. If this is not empty, every module is
  // declined.
  std::string unsupportedFlag;
};

} // namespace postlink::passes::spirv
