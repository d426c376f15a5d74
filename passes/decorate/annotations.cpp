#include "passes/decorate/annotations.h"

#include "passes/decorate/table.h"
#include "passes/sycl_ir.h"

#include <llvm/ADT/StringMap.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

namespace postlink::passes {
namespace {

constexpr unsigned pointerOperand = 0;
constexpr unsigned textOperand = 1;
constexpr unsigned propertiesOperand = 4;

std::optional<StringRef> constantString(const Value *value) {
  StringRef text;
  return getConstantStringInfo(value, text) ? std::optional(text) : std::nullopt;
}

struct Property {
  const Decoration *decoration;
  std::optional<StringRef> value;
};

// Those that have a decoration, from a struct of names and values.
SmallVector<Property, 4> propertiesOf(const CallInst &annotation) {
  SmallVector<Property, 4> properties;
  const auto *list =
      dyn_cast<GlobalVariable>(annotation.getArgOperand(propertiesOperand)->stripPointerCasts());
  if (list == nullptr || !list->hasInitializer())
    return properties;
  const Constant *fields = list->getInitializer();
  for (unsigned index = 0; index + 1 < fields->getNumOperands(); index += 2)
    if (const Decoration *decoration =
            findDecoration(constantString(fields->getOperand(index)).value_or("")))
      properties.push_back({decoration, constantString(fields->getOperand(index + 1))});
  return properties;
}

// Returns whether anything accesses memory through the pointer.
bool alignAccesses(Value &pointer, Align alignment) {
  bool found = false;
  for (Use &use : pointer.uses()) {
    User *user = use.getUser();
    auto *copy = dyn_cast<MemTransferInst>(user);
    if (isa<BitCastInst, AddrSpaceCastInst>(user)) {
      found |= alignAccesses(*user, alignment);
    } else if (isa<LoadInst>(user) || storesThrough(use)) {
      setLoadStoreAlignment(user, std::max(alignment, getLoadStoreAlignment(user)));
      found = true;
    } else if (copy != nullptr && &use == &copy->getRawDestUse()) {
      copy->setDestAlignment(std::max(alignment, copy->getDestAlign().valueOrOne()));
      found = true;
    } else if (copy != nullptr) {
      copy->setSourceAlignment(std::max(alignment, copy->getSourceAlign().valueOrOne()));
      found = true;
    }
  }
  return found;
}

void decorate(Instruction &instruction, ArrayRef<Metadata *> nodes) {
  instruction.setMetadata(metadata::decorations,
                          MDNode::concatenate(instruction.getMetadata(metadata::decorations),
                                              MDNode::get(instruction.getContext(), nodes)));
}

void replaceByPointer(CallInst &annotation, ArrayRef<Metadata *> cacheControls) {
  Value *pointer = annotation.getArgOperand(pointerOperand);
  if (!cacheControls.empty()) {
    // Only an instruction can carry them.
    if (!isa<Instruction>(pointer)) {
      IRBuilder<> builder(&annotation);
      pointer = builder.Insert(
          GetElementPtrInst::Create(builder.getInt8Ty(), pointer, builder.getInt32(0)));
    }
    decorate(*cast<Instruction>(pointer), cacheControls);
  }
  annotation.replaceAllUsesWith(pointer);
  annotation.eraseFromParent();
}

class Lowering {
public:
  void lower(CallInst &annotation) {
    std::string text;
    DecorationNodes cacheControls;
    for (auto [decoration, value] : propertiesOf(annotation)) {
      MaybeAlign alignment = decoration->form == ValueForm::Alignment
                                 ? parseAlignment(value.value_or(""))
                                 : std::nullopt;
      if (decoration->isCacheControl())
        cacheControls.append(
            decorationNodes(annotation.getContext(), *decoration, value.value_or("")));
      else if (!alignment || !alignAccesses(annotation, *alignment))
        text += decorationText(*decoration, value);
    }
    if (text.empty()) {
      replaceByPointer(annotation, cacheControls);
      return;
    }
    Type *type = annotation.getArgOperand(textOperand)->getType();
    annotation.setArgOperand(textOperand, stringFor(*annotation.getModule(), text, type));
    annotation.setArgOperand(propertiesOperand, Constant::getNullValue(type));
    if (!cacheControls.empty())
      decorate(annotation, cacheControls);
  }

private:
  Constant *stringFor(Module &module, StringRef text, Type *pointerType) {
    GlobalVariable *&string = strings_[text];
    if (string == nullptr) {
      string =
          IRBuilder<>(module.getContext())
              .CreateGlobalString(text, ".str", pointerType->getPointerAddressSpace(), &module);
      string->setSection("llvm.metadata");
      string->setAlignment(std::nullopt);
    }
    return ConstantExpr::getPointerCast(string, pointerType);
  }

  StringMap<GlobalVariable *> strings_;
};

} // namespace

bool lowerPointerAnnotations(Module &module) {
  auto isAnnotation = [](const Function &function) {
    return function.getIntrinsicID() == Intrinsic::ptr_annotation;
  };
  if (none_of(module, isAnnotation))
    return false;

  Lowering lowering;
  bool changed = false;
  for (Function &function : module) {
    for (Instruction &instruction : make_early_inc_range(instructions(function))) {
      auto *call = dyn_cast<IntrinsicInst>(&instruction);
      if (call != nullptr && isAnnotation(*call->getCalledFunction()) &&
          constantString(call->getArgOperand(textOperand)) == "sycl-properties") {
        lowering.lower(*call);
        changed = true;
      }
    }
  }
  return changed;
}

} // namespace postlink::passes
