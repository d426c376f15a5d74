#include "passes/references.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>

using namespace llvm;

namespace postlink::passes {
namespace {

class ConstantWalker {
public:
  explicit ConstantWalker(GlobalVisitor visit) : visit_(visit) {}

  void walk(Value *root) {
    if (!isa_and_present<Constant>(root) || isa<ConstantData>(root))
      return;
    pending_.push_back(cast<Constant>(root));
    while (!pending_.empty()) {
      Constant *constant = pending_.pop_back_val();
      if (auto *global = dyn_cast<GlobalValue>(constant)) {
        visit_(*global);
      } else if (seen_.insert(constant).second) {
        for (Value *operand : reverse(constant->operand_values()))
          if (isa<Constant>(operand) && !isa<ConstantData>(operand))
            pending_.push_back(cast<Constant>(operand));
      }
    }
  }

private:
  GlobalVisitor visit_;
  SmallVector<Constant *, 8> pending_;
  SmallPtrSet<Constant *, 8> seen_;
};

} // namespace

void forEachReference(GlobalValue &user, GlobalVisitor visit) {
  ConstantWalker walker(visit);
  for (Value *operand : user.operand_values())
    walker.walk(operand);
  if (auto *function = dyn_cast<Function>(&user))
    for (Instruction &instruction : instructions(*function))
      for (Value *operand : instruction.operand_values())
        walker.walk(operand);
}

GlobalValue *firstGlobalUnder(MDNode &node) {
  GlobalValue *found = nullptr;
  auto remember = [&](GlobalValue &global) { found = found != nullptr ? found : &global; };
  ConstantWalker walker(remember);
  SmallSetVector<MDNode *, 8> nodes;
  nodes.insert(&node);
  for (size_t next = 0; next < nodes.size() && found == nullptr; ++next) {
    for (const MDOperand &operand : nodes[next]->operands()) {
      if (auto *child = dyn_cast_or_null<MDNode>(operand))
        nodes.insert(child);
      else if (auto *value = dyn_cast_or_null<ConstantAsMetadata>(operand))
        walker.walk(value->getValue());
    }
  }
  return found;
}

} // namespace postlink::passes
