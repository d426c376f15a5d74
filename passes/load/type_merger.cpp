#include "passes/load/type_merger.h"

#include <llvm/ADT/StringExtras.h>

using namespace llvm;

namespace postlink::passes {

StringRef withoutNumbering(StringRef name) {
  while (true) {
    auto [stem, suffix] = name.rsplit('.');
    if (stem.empty() || suffix.empty() || !all_of(suffix, isDigit))
      return name;
    name = stem;
  }
}

void TypeMerger::adopt(const Module &module) {
  for (StructType *type : module.getIdentifiedStructTypes()) {
    originalNames_[type] = names_.insert(withoutNumbering(type->getName())).first->getKey();
    type->setName("");
  }
}

void TypeMerger::startImage() {
  for (StructType *type : namedInImage_)
    type->setName("");
  namedInImage_.clear();
  mappedInImage_.clear();
  nameUses_.clear();
}

Type *TypeMerger::remapType(Type *type) {
  if (type->getNumContainedTypes() == 0 && !type->isStructTy())
    return type;
  if (Type *known = mappedInImage_.lookup(type))
    return known;
  Type *result = rebuild(type);
  mappedInImage_[type] = result;
  return result;
}

Type *TypeMerger::rebuild(Type *type) {
  SmallVector<Type *, 8> parts;
  for (Type *part : type->subtypes())
    parts.push_back(remapType(part));

  LLVMContext &context = type->getContext();
  if (auto *structure = dyn_cast<StructType>(type))
    return structure->isLiteral() ? StructType::get(context, parts, structure->isPacked())
                                  : merged(*structure, parts);
  if (auto *array = dyn_cast<ArrayType>(type))
    return ArrayType::get(parts[0], array->getNumElements());
  if (auto *function = dyn_cast<FunctionType>(type))
    return FunctionType::get(parts[0], ArrayRef(parts).drop_front(), function->isVarArg());
  if (auto *target = dyn_cast<TargetExtType>(type))
    return TargetExtType::get(context, target->getName(), parts, target->int_params());
  return type;
}

StructType *TypeMerger::merged(StructType &original, ArrayRef<Type *> members) {
  LLVMContext &context = original.getContext();
  StructType *result = &original;
  if (!original.isOpaque()) {
    StructType *&shared = byLayout_[StructType::get(context, members, original.isPacked())];
    if (shared == nullptr)
      shared = StructType::create(context, members, "", original.isPacked());
    result = shared;
  }

  StringRef name = originalNames_.lookup(&original);
  if (!name.empty() && namedInImage_.insert(result).second) {
    unsigned earlier = nameUses_[name]++;
    std::string unique = earlier == 0 ? name.str() : (name + "." + Twine(earlier)).str();
    // Textual IR can define a struct that it never uses, and adopt() does not see those.
    if (StructType *unused = StructType::getTypeByName(context, unique))
      unused->setName("");
    result->setName(unique);
  }
  return result;
}

} // namespace postlink::passes
