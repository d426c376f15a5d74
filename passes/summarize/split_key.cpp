#include "passes/summarize/split_key.h"

#include "passes/sycl_ir.h"

using namespace llvm;

namespace postlink::passes {

std::string splitKey(const Function &function) {
  std::string key;
  raw_string_ostream out(key);
  auto addAttribute = [&](StringRef name) {
    out << function.getFnAttribute(name).getValueAsString() << '-';
  };
  auto addList = [&](const auto &values) {
    for (const auto &value : values)
      out << '-' << value;
    out << '-';
  };

  for (StringRef name : {attribute::moduleId, attribute::virtualFunction,
                         attribute::registerAllocMode, attribute::grfSize})
    addAttribute(name);

  SmallVector<uint32_t, 4> aspects;
  for (const Aspect &aspect : usedAspects(function))
    aspects.push_back(aspect.value);
  sort(aspects);
  addList(aspects);

  for (StringRef kind :
       {metadata::workGroupSize, metadata::workGroupDimensions, metadata::subGroupSize})
    addList(integersOf(function, kind));
  addAttribute(attribute::optLevel);

  for (StringRef kind : {metadata::jointMatrix, metadata::jointMatrixMad}) {
    SmallVector<StringRef, 1> strings;
    if (const MDNode *node = function.getMetadata(kind))
      for (unsigned index = 0; index < node->getNumOperands(); ++index)
        strings.push_back(stringAt(node, index));
    addList(strings);
  }
  return key;
}

} // namespace postlink::passes
