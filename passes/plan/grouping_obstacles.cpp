#include "passes/plan/grouping_obstacles.h"

#include "passes/lower/sanitizer.h"

#include <llvm/Demangle/Demangle.h>

using namespace llvm;

namespace postlink::passes {
namespace {

// Every failed assert writes this variable, but only the kernel that SYCL_FALLBACK_ASSERT adds
// reads it, through this function.
constexpr StringLiteral assertRecord = "SPIR_AssertHappenedMem";
constexpr StringLiteral assertRecordReader = "__devicelib_assert_read";

struct Rule {
  // The symbol's name follows it.
  StringLiteral reason;
  bool (*matches)(const Symbol &, Role);
};

// The first match is reported, so a cause comes before its effects: a sanitizer also adds mutable
// variables, and a virtual call is also an indirect one.
constexpr std::array rules{
    Rule{"it has the sanitizer table",
         [](const Symbol &symbol, Role) { return isSanitizerTable(symbol.name); }},
    Rule{"it has the device_image_scope variable",
         [](const Symbol &symbol, Role) { return symbol.has(Trait::ImageScope); }},
    Rule{"it has the mutable variable",
         [](const Symbol &symbol, Role) {
           return symbol.has(Trait::ImageState) && symbol.name != assertRecord;
         }},
    Rule{"it reads failed asserts with",
         [](const Symbol &symbol, Role) { return symbol.name == assertRecordReader; }},
    Rule{"it calls invoke_simd as",
         [](const Symbol &symbol, Role) { return isInvokeSimd(symbol.name); }},
    Rule{"it has a virtual function or a virtual call in",
         [](const Symbol &symbol, Role) { return symbol.has(Trait::VirtualDispatch); }},
    Rule{"it has an indirect call in",
         [](const Symbol &symbol, Role) { return !symbol.indirectCalls.empty(); }},
    Rule{"it takes the address of",
         [](const Symbol &symbol, Role) { return symbol.has(Trait::AddressTaken); }},
    Rule{"it exports",
         [](const Symbol &symbol, Role role) {
           return role == Role::EntryPoint && !symbol.has(Trait::Kernel);
         }},
    Rule{"it imports",
         [](const Symbol &symbol, Role role) {
           return role == Role::Declaration &&
                  (symbol.has(Trait::Importable) || isBfloat16Conversion(symbol.name));
         }},
};

} // namespace

std::optional<std::string> findGroupingObstacle(const PlannedImage &image, ArrayRef<Summary> inputs,
                                                const Options &options) {
  if (options.allowImageDependencies)
    return "the link allows dependencies between images";
  for (const Rule &rule : rules) {
    for (const Ingredient &ingredient : image.recipe.ingredients) {
      const Symbol &symbol = inputs[image.inputs[ingredient.input]].symbols[ingredient.symbol];
      if (rule.matches(symbol, ingredient.role))
        return (rule.reason + " " + demangle(symbol.name)).str();
    }
  }
  return std::nullopt;
}

} // namespace postlink::passes
