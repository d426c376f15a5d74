#include "passes/properties/spec_constant_properties.h"

#include "passes/lower/spec_constants.h"
#include "passes/sycl_ir.h"

#include <llvm/IR/Constants.h>

using namespace llvm;

namespace postlink::passes {
namespace {

void appendBytes(const Constant &value, const DataLayout &layout, std::string &bytes) {
  size_t start = bytes.size();
  Type *type = value.getType();
  if (auto *structure = dyn_cast<StructType>(type)) {
    for (auto [index, offset] : enumerate(layout.getStructLayout(structure)->getMemberOffsets())) {
      bytes.resize(start + offset);
      appendBytes(*value.getAggregateElement(index), layout, bytes);
    }
  } else if (isa<ConstantAggregate, ConstantDataSequential>(value)) {
    for (unsigned index = 0; const Constant *element = value.getAggregateElement(index); ++index)
      appendBytes(*element, layout, bytes);
    return;
  }

  bytes.resize(start + layout.getTypeStoreSize(type));
  APInt bits;
  if (const auto *integer = dyn_cast<ConstantInt>(&value))
    bits = integer->getValue();
  else if (const auto *real = dyn_cast<ConstantFP>(&value))
    bits = real->getValue().bitcastToAPInt();
  else
    return;
  StoreIntToMemory(bits, reinterpret_cast<uint8_t *>(&bytes[start]),
                   divideCeil(bits.getBitWidth(), 8));
}

} // namespace

void addSpecConstants(const Module &module, PropertyTable &table) {
  const NamedMDNode *constants = module.getNamedMetadata(metadata::specConstants);
  const NamedMDNode *defaults = module.getNamedMetadata(metadata::specConstantDefaults);
  if (constants == nullptr || defaults == nullptr || constants->getNumOperands() == 0)
    return;

  for (const MDNode *constant : constants->operands()) {
    SmallVector<uint32_t, 6> slots;
    for (const MDOperand &operand : constant->operands())
      if (auto *field = mdconst::dyn_extract_or_null<ConstantInt>(operand))
        slots.push_back(field->getZExtValue());
    table.add("SYCL/specialization constants", stringAt(constant, 0),
              Bits::ofList<uint32_t>(slots));
  }

  std::string bytes;
  for (const MDNode *node : defaults->operands())
    for (const MDOperand &operand : node->operands())
      if (auto *value = mdconst::dyn_extract_or_null<Constant>(operand))
        appendBytes(*value, module.getDataLayout(), bytes);
  table.add("SYCL/specialization constants default values", "all", Bits::of(bytes));
}

} // namespace postlink::passes
