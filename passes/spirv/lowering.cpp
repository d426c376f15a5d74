#include "passes/spirv/lowering.h"

#include "passes/spirv/intrinsic_expansion.h"
#include "passes/spirv/unsupported.h"

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/LoopSimplify.h>

using namespace llvm;

namespace postlink::passes::spirv {
namespace {

bool hasLoopMetadata(const Function &function) {
  return any_of(function, [](const BasicBlock &block) {
    return block.getTerminator()->hasMetadata(LLVMContext::MD_loop);
  });
}

// Every loop has such a branch, whatever the order of its blocks.
bool hasBackwardBranch(Function &function) {
  function.renumberBlocks();
  return any_of(function, [](const BasicBlock &block) {
    return any_of(successors(&block), [&](const BasicBlock *successor) {
      return successor->getNumber() <= block.getNumber();
    });
  });
}

// New blocks depend on the order of predecessors, and their names on the symbol table's counter.
// The translator reads bitcode, which keeps neither, so both are reset as its reader sets them.
Function &resetToParsedState(Function &function) {
  Function *fresh = Function::Create(function.getFunctionType(), function.getLinkage(),
                                     function.getAddressSpace());
  function.getParent()->getFunctionList().insert(function.getIterator(), fresh);
  fresh->takeName(&function);
  fresh->copyAttributesFrom(&function);
  fresh->copyMetadata(&function, 0);
  fresh->splice(fresh->end(), &function);
  fresh->stealArgumentListFrom(function);
  function.replaceAllUsesWith(fresh);
  function.eraseFromParent();
  for (BasicBlock &block : *fresh)
    for (Use &operand : block.getTerminator()->operands())
      if (isa<BasicBlock>(operand))
        operand.set(operand.get());
  return *fresh;
}

void removeFreeze(FreezeInst &freeze) {
  Value *operand = freeze.getOperand(0);
  if (operand == &freeze)
    decline("freeze of its own result");
  freeze.replaceAllUsesWith(isa<UndefValue>(operand) ? Constant::getNullValue(freeze.getType())
                                                     : operand);
  freeze.eraseFromParent();
}

// Each expression becomes one instruction in the entry block, shared by its function's users.
void lowerConstantExpressions(Instruction &user) {
  SmallVector<Instruction *, 4> created;
  for (Use &operand : user.operands()) {
    auto *expression = dyn_cast<ConstantExpr>(operand);
    if (expression == nullptr)
      continue;
    if (!isa<GEPOperator, AddrSpaceCastOperator, PtrToIntOperator>(expression) &&
        expression->getOpcode() != Instruction::IntToPtr)
      decline("constant expression '" + Twine(expression->getOpcodeName()) + "'");
    Function *function = user.getFunction();
    BasicBlock &entry = function->getEntryBlock();
    Instruction *replacement = expression->getAsInstruction();
    replacement->insertBefore((user.getParent() == &entry ? user : entry.back()).getIterator());
    for (Use &use : make_early_inc_range(expression->uses())) {
      auto *other = dyn_cast<Instruction>(use.getUser());
      if (other == nullptr || other->getParent() == nullptr || other->getFunction() != function)
        continue;
      if (other->getParent() == &entry && other->comesBefore(replacement))
        replacement->moveBefore(other->getIterator());
      use.set(replacement);
    }
    created.push_back(replacement);
  }
  for (Instruction *instruction : reverse(created))
    lowerConstantExpressions(*instruction);
}

void lowerBooleanCast(CastInst &cast) {
  Value *operand = cast.getOperand(0);
  auto insert = [&](Instruction *instruction) {
    instruction->insertBefore(cast.getIterator());
    instruction->setDebugLoc(cast.getDebugLoc());
    return instruction;
  };
  auto insertSelect = [&](Constant *trueValue) {
    return insert(
        SelectInst::Create(operand, trueValue, Constant::getNullValue(trueValue->getType())));
  };

  Type *source = operand->getType();
  Instruction *replacement = nullptr;
  if (isa<TruncInst>(cast) && cast.getType()->isIntOrIntVectorTy(1)) {
    Value *lowBit = insert(BinaryOperator::CreateAnd(operand, ConstantInt::get(source, 1)));
    replacement = insert(new ICmpInst(CmpInst::ICMP_NE, lowBit, Constant::getNullValue(source)));
  } else if (!source->isIntOrIntVectorTy(1)) {
    return;
  } else if (isa<ZExtInst>(cast)) {
    replacement = insertSelect(ConstantInt::get(cast.getType(), 1));
  } else if (isa<SExtInst>(cast)) {
    replacement = insertSelect(Constant::getAllOnesValue(cast.getType()));
  } else {
    if (isa<UIToFPInst>(cast))
      cast.setOperand(0, insertSelect(ConstantInt::get(source->getWithNewBitWidth(32), 1)));
    return;
  }
  replacement->takeName(&cast);
  cast.replaceAllUsesWith(replacement);
  cast.eraseFromParent();
}

void lowerInstructions(Function &function) {
  for (Instruction &instruction : make_early_inc_range(instructions(function))) {
    if (auto *freeze = dyn_cast<FreezeInst>(&instruction))
      removeFreeze(*freeze);
    else if (auto *call = dyn_cast<IntrinsicInst>(&instruction))
      redirectToHelper(*call);
  }
  for (Instruction &instruction : make_early_inc_range(instructions(function))) {
    lowerConstantExpressions(instruction);
    if (auto *cast = dyn_cast<CastInst>(&instruction))
      lowerBooleanCast(*cast);
  }
}

void simplifyLoops(Function &function) {
  DominatorTree dominators(function);
  LoopInfo loops(dominators);
  // The vendor's LLVM moves the metadata of such a latch differently.
  for (Loop *loop : loops.getLoopsInPreorder())
    for (BasicBlock *latch : predecessors(loop->getHeader()))
      if (loop->contains(latch) && loops.getLoopFor(latch) != loop &&
          loops.getLoopFor(latch)->isLoopLatch(latch) &&
          latch->getTerminator()->hasMetadata(LLVMContext::MD_loop))
        decline("annotated latch that two loops share");
  AssumptionCache assumptions(function);
  for (Loop *loop : loops)
    simplifyLoop(loop, &dominators, &loops, nullptr, &assumptions, nullptr, false);
}

void eraseIfUnused(Function &function) {
  function.removeDeadConstantUsers();
  if (function.use_empty())
    function.eraseFromParent();
}

} // namespace

void lowerModule(Module &module) {
  // One annotated loop makes the translator simplify the loops of all functions.
  bool simplifiesLoops = any_of(module, hasLoopMetadata);
  for (Function &function : make_early_inc_range(module))
    if (function.isDeclaration() || function.hasInternalLinkage())
      eraseIfUnused(function);

  SmallPtrSet<Function *, 4> memmoveCallers = findMemmoveCallers(module);
  SmallVector<Function *, 4> freshMemmoveCallers;
  // An intrinsic's declaration survives if one of its calls is replaced only after it is visited.
  for (Function &function : make_early_inc_range(module)) {
    if (function.isDeclaration()) {
      eraseIfUnused(function);
    } else if (memmoveCallers.erase(&function)) {
      lowerInstructions(*freshMemmoveCallers.emplace_back(&resetToParsedState(function)));
    } else {
      bool needsReset = simplifiesLoops && hasBackwardBranch(function);
      lowerInstructions(needsReset ? resetToParsedState(function) : function);
    }
  }
  for (Function *function : freshMemmoveCallers)
    expandMemmoves(*function);
  if (simplifiesLoops)
    for (Function &function : module)
      if (hasBackwardBranch(function))
        simplifyLoops(function);
}

} // namespace postlink::passes::spirv
