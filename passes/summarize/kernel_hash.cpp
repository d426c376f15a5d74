#include "passes/summarize/kernel_hash.h"

#include "passes/load/type_merger.h"
#include "passes/sycl_ir.h"

#include <llvm/ADT/StableHashing.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>

using namespace llvm;

namespace postlink::passes {

uint64_t hashCode(const Function &kernel) {
  SmallVector<stable_hash, 256> parts;
  for (const Instruction &instruction : instructions(kernel)) {
    parts.push_back(instruction.getOpcode());
    if (const auto *comparison = dyn_cast<CmpInst>(&instruction))
      parts.push_back(comparison->getPredicate());
    for (const Value *operand : instruction.operand_values()) {
      if (const auto *integer = dyn_cast<ConstantInt>(operand))
        parts.push_back(integer->getLimitedValue());
      else if (const auto *real = dyn_cast<ConstantFP>(operand))
        parts.push_back(real->getValue().bitcastToAPInt().getLimitedValue());
      else if (isa<Function>(operand))
        parts.push_back(xxh3_64bits(withoutNumbering(operand->getName())));
    }
  }
  return stable_hash_combine(parts);
}

uint64_t hashSettings(const Function &kernel) {
  SmallVector<stable_hash, 32> parts;
  for (Attribute setting : kernel.getAttributes().getFnAttrs()) {
    if (!setting.isStringAttribute())
      continue;
    StringRef name = setting.getKindAsString();
    if (name == attribute::optLevel || name.contains("-math"))
      parts.append({xxh3_64bits(name), xxh3_64bits(setting.getValueAsString())});
  }
  return stable_hash_combine(parts);
}

} // namespace postlink::passes
