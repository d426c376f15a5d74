#include "passes/lower/sanitizer.h"

#include "passes/decorate/table.h"
#include "passes/sycl_ir.h"

#include <llvm/IR/Constants.h>

using namespace llvm;

namespace postlink::passes {
namespace {

// Each sanitizer, and the name of its table.
constexpr std::array tableNames{std::pair("asan", "__AsanKernelMetadata"),
                                std::pair("msan", "__MsanKernelMetadata"),
                                std::pair("tsan", "__TsanKernelMetadata")};

struct Table {
  StringRef sanitizer;
  GlobalVariable *variable = nullptr;
};

Table findTable(const Module &module) {
  for (auto [sanitizer, name] : tableNames)
    if (GlobalVariable *variable = module.getGlobalVariable(name, /*AllowInternal=*/true))
      return {sanitizer, variable};
  return {};
}

} // namespace

StringRef sanitizerOf(const Module &module) { return findTable(module).sanitizer; }

bool isSanitizerTable(StringRef variableName) {
  return is_contained(make_second_range(tableNames), variableName);
}

bool publishSanitizerTable(Module &module) {
  GlobalVariable *array = findTable(module).variable;
  if (array == nullptr || !array->hasInitializer())
    return false;

  StructType *type = StructType::create(module.getContext(), array->getValueType(), "");
  auto *table = new GlobalVariable(module, type, false, GlobalValue::ExternalLinkage,
                                   ConstantStruct::get(type, array->getInitializer()), "", nullptr,
                                   GlobalValue::NotThreadLocal, globalSpace);
  table->takeName(array);
  table->copyAttributesFrom(array);
  table->copyMetadata(array, 0);
  table->addAttribute(attribute::deviceGlobalSize,
                      std::to_string(module.getDataLayout().getTypeAllocSize(type)));
  Metadata *access =
      hostAccessNode(module.getContext(), hostReads, "_Z20__SanitizerKernelMetadata");
  table->addMetadata(metadata::decorations, *MDNode::get(module.getContext(), access));

  array->replaceAllUsesWith(ConstantExpr::getPointerCast(table, array->getType()));
  array->eraseFromParent();
  return true;
}

} // namespace postlink::passes
