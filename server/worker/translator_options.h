// Turns the translator's command line into options for the SPIR-V writer.
#pragma once

#include "passes/spirv/options.h"

#include <span>

namespace postlink::server {

// `flags` holds neither the input nor the output. Only the driver's own lists are supported.
passes::spirv::TranslatorOptions parseTranslatorFlags(std::span<const std::string> flags);

} // namespace postlink::server
