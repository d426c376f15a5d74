#include "passes/image/symbol_copier.h"

#include "passes/load/bitcode.h"
#include "passes/load/used_lists.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/Constants.h>
#include <llvm/Transforms/Utils/Cloning.h>

using namespace llvm;

namespace postlink::passes {
namespace {

SmallVector<Constant *, 0> joinedElements(ArrayRef<GlobalValue *> pieces) {
  SmallVector<Constant *, 0> elements;
  for (GlobalValue *piece : pieces) {
    auto &list = *cast<GlobalVariable>(piece);
    uint64_t count = list.hasInitializer() ? list.getValueType()->getArrayNumElements() : 0;
    for (unsigned index = 0; index < count; ++index)
      if (Constant *element = list.getInitializer()->getAggregateElement(index);
          !isUnlisted(list, *element))
        elements.push_back(element);
  }
  return elements;
}

} // namespace

// Nameless and external, with the attributes of the original.
GlobalValue *SymbolCopier::declare(const GlobalValue &original, Type *type) {
  if (auto *signature = dyn_cast<FunctionType>(type)) {
    Function *copy = Function::Create(signature, GlobalValue::ExternalLinkage,
                                      original.getAddressSpace(), "", &target_);
    if (const auto *function = dyn_cast<Function>(&original)) {
      copy->copyAttributesFrom(function);
      copy->setPersonalityFn(nullptr);
      retypeAttributes(*copy);
    }
    return copy;
  }
  const auto *variable = dyn_cast<GlobalVariable>(&original);
  auto *copy = new GlobalVariable(target_, type, variable != nullptr && variable->isConstant(),
                                  GlobalValue::ExternalLinkage, nullptr, "", nullptr,
                                  original.getThreadLocalMode(), original.getAddressSpace());
  if (variable != nullptr)
    copy->copyAttributesFrom(variable);
  return copy;
}

void SymbolCopier::add(ArrayRef<GlobalValue *> pieces, const Ingredient &ingredient) {
  GlobalValue &original = *pieces.front();
  Entry entry{&original, nullptr, ingredient, {}};
  Type *type = typeOf(original.getValueType());
  if (original.hasAppendingLinkage() && type->isArrayTy()) {
    entry.appendedElements = joinedElements(pieces);
    type = ArrayType::get(type->getArrayElementType(), entry.appendedElements.size());
  }

  if (auto *alias = dyn_cast<GlobalAlias>(&original);
      alias != nullptr && ingredient.role != Role::Declaration) {
    entry.copy =
        GlobalAlias::create(type, alias->getAddressSpace(), alias->getLinkage(), "", &target_);
    cast<GlobalAlias>(entry.copy)->copyAttributesFrom(alias);
  } else {
    entry.copy = declare(original, type);
  }
  if (ingredient.role != Role::Declaration || original.isDeclaration())
    entry.copy->setLinkage(original.getLinkage());
  // Local symbols are named later, so that they yield to an external one of the same name.
  if (!original.hasLocalLinkage())
    entry.copy->setName(original.getName());

  for (GlobalValue *piece : pieces)
    copies_[piece] = entry.copy;
  entries_.push_back(std::move(entry));
}

Error SymbolCopier::copyDefinitions() {
  for (const Entry &entry : entries_)
    if (entry.original->hasLocalLinkage())
      entry.copy->setName(entry.original->getName());

  for (const Entry &entry : entries_) {
    if (entry.ingredient.role != Role::Declaration) {
      if (Error error = define(entry))
        return error;
    } else if (entry.original->isDeclaration()) {
      copyAttachments(*entry.original, *entry.copy);
    }
    if (isa<GlobalObject>(entry.original) || isa<GlobalAlias>(entry.copy)) {
      entry.copy->setVisibility(entry.ingredient.visibility);
      entry.copy->setUnnamedAddr(entry.ingredient.unnamedAddress);
    }
  }
  return Error::success();
}

Error SymbolCopier::define(const Entry &entry) {
  if (auto *alias = dyn_cast<GlobalAlias>(entry.original)) {
    cast<GlobalAlias>(entry.copy)->setAliasee(mapper_.mapConstant(*alias->getAliasee()));
    return Error::success();
  }

  if (auto *function = dyn_cast<Function>(entry.original)) {
    if (Error error = readBody(*function))
      return error;
    auto &copy = *cast<Function>(entry.copy);
    for (auto [from, to] : zip(function->args(), copy.args())) {
      to.setName(from.getName());
      copies_[&from] = &to;
    }
    SmallVector<ReturnInst *, 4> returns;
    CloneFunctionInto(&copy, function, copies_, CloneFunctionChangeType::ClonedModule, returns, "",
                      nullptr, types_, this);
    retypeAttributes(copy);
    forgetLocals(*function);
  } else {
    auto &variable = *cast<GlobalVariable>(entry.original);
    auto &copy = *cast<GlobalVariable>(entry.copy);
    copyAttachments(variable, copy);
    if (auto *type = dyn_cast<ArrayType>(copy.getValueType());
        type != nullptr && variable.hasAppendingLinkage()) {
      auto elements = map_to_vector(
          entry.appendedElements, [&](Constant *element) { return mapper_.mapConstant(*element); });
      copy.setInitializer(ConstantArray::get(type, elements));
    } else {
      copy.setInitializer(mapper_.mapConstant(*variable.getInitializer()));
    }
  }

  if (const Comdat *comdat = entry.original->getComdat()) {
    Comdat *copy = target_.getOrInsertComdat(comdat->getName());
    copy->setSelectionKind(comdat->getSelectionKind());
    cast<GlobalObject>(entry.copy)->setComdat(copy);
  }
  return Error::success();
}

// Each entry watches two values, so a map of a whole large image is slow to fill.
void SymbolCopier::forgetLocals(const Function &function) {
  for (const BasicBlock &block : function) {
    if (!block.hasAddressTaken())
      copies_.erase(&block);
    for (const Instruction &instruction : block)
      copies_.erase(&instruction);
  }
}

// Called for a symbol that is no ingredient: another input's name for one that is, or a symbol
// that only metadata mentions. The clean-up deletes the second kind.
Value *SymbolCopier::materialize(Value *value) {
  auto *original = dyn_cast<GlobalValue>(value);
  if (original == nullptr)
    return nullptr;
  GlobalValue *copy =
      original->hasLocalLinkage() ? nullptr : target_.getNamedValue(original->getName());
  if (copy == nullptr || copy->hasLocalLinkage()) {
    copy = declare(*original, typeOf(original->getValueType()));
    copy->setName(original->getName());
  }
  return ConstantExpr::getPointerBitCastOrAddrSpaceCast(copy, original->getType());
}

void SymbolCopier::copyAttachments(const GlobalValue &original, GlobalValue &copy) {
  SmallVector<std::pair<unsigned, MDNode *>, 4> attachments;
  cast<GlobalObject>(original).getAllMetadata(attachments);
  for (auto [kind, node] : attachments)
    cast<GlobalObject>(copy).addMetadata(kind, *copyOf(*node));
}

void SymbolCopier::retypeAttributes(Function &function) const {
  if (types_ == nullptr)
    return;
  AttributeList attributes = function.getAttributes();
  for (unsigned index : attributes.indexes())
    for (Attribute attribute : function.getAttributes().getAttributes(index))
      if (attribute.isTypeAttribute())
        attributes = attributes.replaceAttributeTypeAtIndex(function.getContext(), index,
                                                            attribute.getKindAsEnum(),
                                                            typeOf(attribute.getValueAsType()));
  function.setAttributes(attributes);
}

SmallVector<const DICompileUnit *, 2> SymbolCopier::copiedCompileUnits() {
  SmallVector<const DICompileUnit *, 2> units;
  for (const auto &[original, copy] : copies_.MD())
    if (const auto *unit = dyn_cast<DICompileUnit>(original))
      units.push_back(unit);
  return units;
}

} // namespace postlink::passes
