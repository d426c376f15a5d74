#include "passes/esimd/stand_ins.h"

#include "passes/sycl_ir.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/IRBuilder.h>

using namespace llvm;

namespace postlink::passes::esimd {
namespace {

// A step's flags come before it, and its indices after it.
constexpr unsigned baseArgument = 1;
constexpr unsigned originOpcode = Instruction::UserOp1;
constexpr unsigned constantOpcode = Instruction::UserOp2;

// The operands that the instruction and its stand-in have in common come last.
auto lastOperands(Instruction &instruction) {
  auto *call = dyn_cast<CallInst>(&instruction);
  return reverse(call != nullptr ? call->args() : instruction.operands());
}

// Use lists keep their order, because it steers SROA.
void handOver(Instruction &leaving, Value &successor) {
  leaving.replaceAllUsesWith(&successor);
  if (auto *instruction = dyn_cast<Instruction>(&successor)) {
    instruction->takeName(&leaving);
    instruction->copyMetadata(leaving);
    instruction->reverseUseList();
    for (auto [before, after] : zip(lastOperands(leaving), lastOperands(*instruction))) {
      if (before->hasUseList()) {
        // swap() ignores uses of the same value.
        after.set(leaving.getFunction());
        after.swap(before);
      }
    }
  }
  leaving.eraseFromParent();
}

} // namespace

StandIns::~StandIns() {
  for (const Kind &kind : kinds_) {
    for (CallInst *call : callsUsing(*kind.declaration))
      restore(*call, kind);
    kind.declaration->eraseFromParent();
  }
}

void StandIns::hide(GetElementPtrInst &step) { replace(step); }

void StandIns::hideKeepingAddress(GetElementPtrInst &step) {
  replace(step).addParamAttr(baseArgument, Attribute::Returned);
}

CallInst &StandIns::replace(GetElementPtrInst &step) {
  LLVMContext &context = step.getContext();
  SmallVector<Value *, 4> operands{
      ConstantInt::get(Type::getInt32Ty(context), step.getNoWrapFlags().getRaw())};
  append_range(operands, step.operand_values());
  CallInst *call =
      emit(step.getOpcode(), step.getSourceElementType(), step.getType(), operands, step);
  call->addParamAttr(baseArgument, Attribute::getWithCaptureInfo(context, CaptureInfo::retOnly()));
  handOver(step, *call);
  return *call;
}

void StandIns::hide(SExtInst &extension, const ConstantRange &range) {
  CallInst *call =
      emit(extension.getOpcode(), nullptr, extension.getType(), extension.getOperand(0), extension);
  if (!range.isFullSet() && !range.isEmptySet())
    call->addRangeRetAttr(range);
  handOver(extension, *call);
}

void StandIns::hideOrigin(Use &operand) {
  operand.set(emit(originOpcode, nullptr, operand->getType(), operand.get(),
                   *cast<Instruction>(operand.getUser())));
}

void StandIns::hideConstant(Use &operand) {
  Value *number = ConstantInt::get(Type::getInt32Ty(operand->getContext()),
                                   constants_.insert(cast<Constant>(operand)));
  operand.set(emit(constantOpcode, nullptr, operand->getType(), number,
                   *cast<Instruction>(operand.getUser())));
}

CallInst *StandIns::emit(unsigned opcode, Type *indexed, Type *result, ArrayRef<Value *> operands,
                         Instruction &before) {
  FunctionType *signature = FunctionType::get(
      result, map_to_vector(operands, [](Value *operand) { return operand->getType(); }), false);
  const Kind *kind = find_if(kinds_, [&](const Kind &known) {
    return known.opcode == opcode && known.indexed == indexed &&
           known.declaration->getFunctionType() == signature;
  });
  if (kind == kinds_.end()) {
    Function *declaration = Function::Create(signature, GlobalValue::ExternalLinkage, "", module_);
    declaration->setDoesNotAccessMemory();
    declaration->setDoesNotThrow();
    declaration->setWillReturn();
    declaration->setSpeculatable();
    kinds_.push_back({opcode, indexed, declaration});
    kind = &kinds_.back();
  }
  return IRBuilder<>(&before).CreateCall(kind->declaration, operands);
}

void StandIns::restore(CallInst &call, const Kind &kind) const {
  IRBuilder<> builder(&call);
  SmallVector<Value *, 4> operands(call.args());
  if (kind.opcode == Instruction::GetElementPtr) {
    auto flags = GEPNoWrapFlags::fromRaw(cast<ConstantInt>(operands[0])->getZExtValue());
    handOver(call, *builder.CreateGEP(kind.indexed, operands[baseArgument],
                                      ArrayRef(operands).drop_front(baseArgument + 1), "", flags));
  } else if (kind.opcode == Instruction::SExt) {
    handOver(call, *builder.CreateSExt(operands[0], call.getType()));
  } else if (kind.opcode == constantOpcode) {
    handOver(call, *constants_[cast<ConstantInt>(operands[0])->getZExtValue()]);
  } else {
    call.replaceAllUsesWith(operands[0]);
    call.eraseFromParent();
  }
}

} // namespace postlink::passes::esimd
