#include "passes/properties/native_cpu.h"

#include "passes/references.h"
#include "passes/sycl_ir.h"
#include "passes/targets.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/InstIterator.h>

using namespace llvm;

namespace postlink::passes {
namespace {

bool isLocalPointer(const Value &value) {
  return value.getType()->isPointerTy() && value.getType()->getPointerAddressSpace() == localSpace;
}

// What follows "__spirv_" or "__spirv_BuiltIn" in a plain or mangled name; empty for other names.
StringRef builtinName(StringRef name) {
  if (name.consume_front("_Z"))
    name = name.drop_while(isDigit);
  if (!name.consume_front("__spirv_"))
    return {};
  name.consume_front("BuiltIn");
  return name;
}

// The builtins that give the same result however work-items are grouped.
bool ignoresGroups(StringRef builtin) {
  constexpr std::array prefixes{"GlobalInvocationId",
                                "GlobalSize",
                                "GlobalOffset",
                                "GlobalLinearId",
                                "WorkDim",
                                "Atomic",
                                "MemoryBarrier",
                                "Convert",
                                "IsNan",
                                "IsInf",
                                "IsFinite",
                                "IsNormal",
                                "SignBitSet",
                                "BitCount",
                                "Dot",
                                "ocl_"};
  return any_of(prefixes, [&](StringRef prefix) { return builtin.starts_with(prefix); });
}

// Whether the symbol itself depends on the work-group, or might, apart from what it mentions.
bool observesGroups(const GlobalValue &global) {
  if (isLocalPointer(global))
    return true;
  // A builtin's definition reads the runtime's state, so its name says more than its body.
  if (StringRef builtin = builtinName(global.getName()); !builtin.empty())
    return !ignoresGroups(builtin);
  const auto *function = dyn_cast<Function>(&global);
  if (function == nullptr)
    return false;
  if (function->isDeclaration())
    return !function->isIntrinsic();
  // A pointer may come from the host or another kernel, so its target is unknown.
  return any_of(instructions(*function), [](const Instruction &instruction) {
    const auto *call = dyn_cast<CallBase>(&instruction);
    return call != nullptr && !isa<Function, GlobalAlias>(call->getCalledOperand());
  });
}

uint32_t isNdRange(Function &kernel) {
  if (any_of(kernel.args(), isLocalPointer))
    return 1;
  SmallSetVector<GlobalValue *, 16> reached;
  reached.insert(&kernel);
  for (size_t next = 0; next < reached.size(); ++next) {
    GlobalValue &global = *reached[next];
    if (observesGroups(global))
      return 1;
    if (builtinName(global.getName()).empty())
      forEachReference(global, [&](GlobalValue &target) { reached.insert(&target); });
  }
  return 0;
}

struct KernelProperty {
  StringLiteral name;
  uint32_t (*compute)(Function &kernel);
};
constexpr std::array kernelProperties{KernelProperty{"is_nd_range", isNdRange}};

} // namespace

void addNativeCpuProperties(const Image &image, PropertyTable &table) {
  if (!targetsNativeCpu(*image.module))
    return;
  for (Function *function : image.entryPoints())
    if (isKernel(*function))
      for (const KernelProperty &property : kernelProperties)
        table.add("SYCL/native cpu properties", function->getName() + "@" + property.name,
                  property.compute(*function));
}

} // namespace postlink::passes
