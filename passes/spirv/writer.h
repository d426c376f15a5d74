// Writes SPIR-V with the same bytes as DPC++'s llvm-spirv, or declines the module.
//
//   allowlist.h        decline by symbols, attributes and metadata
//   lowering.h         rewrite the IR that SPIR-V cannot express
//   pointee_types.h    give each pointer a pointee
//   symbols.h          declare variables and functions; add entry points
//   function_writer.h  write the bodies
//   debug_entries.h    describe types and scopes; debug_locations.h adds the lines
//   binary.h           lay the sections out
#pragma once

#include "passes/spirv/options.h"

#include <string>
#include <variant>

namespace llvm {
class Module;
}

namespace postlink::passes::spirv {

struct Declined {
  // Such as "instruction 'invoke'".
  std::string construct;
  // False if the module is as it was, and can still be written as bitcode.
  bool changedModule = false;
};

// `module` must be valid IR. It is lowered in place, and of no further use if it is written.
std::variant<std::string, Declined> writeSpirv(llvm::Module &module,
                                               const TranslatorOptions &options);

} // namespace postlink::passes::spirv
