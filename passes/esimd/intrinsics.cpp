#include "passes/esimd/intrinsics.h"

#include "passes/esimd/intrinsic_table.h"
#include "passes/esimd/ordinary_code.h"
#include "passes/esimd/plain_intrinsics.h"
#include "passes/esimd/queries.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

namespace postlink::passes::esimd {
namespace {

// Builds the call of the back end's intrinsic that replaces one __esimd_* call.
class CallBuilder {
public:
  CallBuilder(CallInst &call, const TemplateArguments &constants)
      : call_(call), constants_(constants), builder_(&call) {}

  // Null if the call lacks something that `mapping` refers to.
  Value *build(const IntrinsicMapping &mapping, StringRef functionName) {
    genx_.name = getTargetName(mapping, functionName);
    genx_.effects = mapping.effects;
    genx_.result = mapping.result == ResultKind::Bit ? builder_.getInt1Ty() : call_.getType();
    if (genx_.name.empty() ||
        (mapping.result == ResultKind::Bit && !call_.getType()->isIntegerTy()))
      return nullptr;
    if (mapping.result == ResultKind::Overloaded)
      genx_.typesInName.push_back(genx_.result);
    for (const OperandSource &source : mapping.operands)
      if (!std::visit([&](auto operand) { return addOperand(operand); }, source))
        return nullptr;
    CallInst *result = emit(builder_, genx_, call_.getName() + ".esimd");
    return builder_.CreateZExt(result, call_.getType(), result->getName() + ".cast.ty");
  }

private:
  bool isResultFloat() const { return call_.getType()->isFPOrFPVectorTy(); }

  // Empty for an unknown atomic operation.
  std::string getTargetName(const IntrinsicMapping &mapping, StringRef functionName) const {
    std::string name = mapping.target.empty() ? functionName.str() : mapping.target;
    std::ranges::replace(name, '_', '.');
    if (mapping.suffix == NameSuffix::NumberKind)
      return name + (isResultFloat() ? 'f' : 'i');
    if (mapping.suffix == NameSuffix::AtomicOperation) {
      StringRef operation = getAtomicOperationName(constants_.at(0).value_or(-1));
      return operation.empty() ? "" : name + "." + operation.str();
    }
    return name;
  }

  bool addValue(Value *value, Overload overload = Overload::Never) {
    genx_.operands.push_back(value);
    if (overload == Overload::Always || (overload == Overload::IfResultIsFloat && isResultFloat()))
      genx_.typesInName.push_back(value->getType());
    return true;
  }

  bool addOperand(CallArgument argument) {
    return argument.index < call_.arg_size() &&
           addValue(call_.getArgOperand(argument.index), argument.overload);
  }

  bool addOperand(LaneMask mask) {
    return mask.index < call_.arg_size() &&
           call_.getArgOperand(mask.index)->getType()->isIntOrIntVectorTy() &&
           addValue(emitPredicate(builder_, call_.getArgOperand(mask.index)), mask.overload);
  }

  bool addOperand(TemplateArgument argument) {
    std::optional<int64_t> value = constants_.at(argument.index);
    return value && addValue(builder_.getInt(APInt(64, *value).trunc(argument.bitWidth)));
  }

  bool addOperand(Literal literal) {
    return addValue(builder_.getIntN(literal.bitWidth, literal.value));
  }

  bool addOperand(Undefined /*unused*/) {
    return !call_.getType()->isVoidTy() && addValue(UndefValue::get(call_.getType()));
  }

  CallInst &call_;
  const TemplateArguments &constants_;
  IRBuilder<> builder_;
  GenxCall genx_;
};

class Lowering {
public:
  explicit Lowering(const RegisterTypes &registerTypes) : registerTypes_(registerTypes) {}

  // The two rounds number the new values as DPC++ does, and SPIR-V keeps their names.
  Error run(Function &function) {
    for (Instruction &instruction : instructions(function))
      if (Error error = replaceOrPostpone(instruction))
        return error;
    for (Instruction *instruction : std::exchange(postponed_, {}))
      if (Error error = replacePostponed(*instruction))
        return error;
    for (Instruction *instruction : std::exchange(replaced_, {}))
      instruction->eraseFromParent();
    return Error::success();
  }

private:
  Error replaceOrPostpone(Instruction &instruction) {
    if (isa<AssumeInst>(instruction)) {
      replaced_.push_back(&instruction);
    } else if (Value *replacement = emitSubstitute(instruction)) {
      replace(instruction, *replacement);
    } else if (mayAccessRegister(instruction, registerTypes_)) {
      postponed_.push_back(&instruction);
    } else if (auto *call = dyn_cast<CallInst>(&instruction);
               call != nullptr && call->getCalledFunction() != nullptr) {
      const Function &callee = *call->getCalledFunction();
      StringRef name = intrinsicName(callee);
      if (isPlainIntrinsic(name))
        return replaceCall(*call, emitPlainIntrinsic(*call, name, constantsOf(callee)));
      if ((!name.empty() && name != "slm_alloc" && name != "slm_free") ||
          hasNativeConversion(*call))
        postponed_.push_back(call);
    }
    return Error::success();
  }

  Error replacePostponed(Instruction &instruction) {
    if (mayAccessRegister(instruction, registerTypes_)) {
      replace(instruction, emitGuardedAccess(instruction));
      return Error::success();
    }
    auto &call = cast<CallInst>(instruction);
    const Function &callee = *call.getCalledFunction();
    StringRef name = intrinsicName(callee);
    if (name.empty())
      return replaceCall(call, emitNativeConversion(call));
    const IntrinsicMapping *mapping = findIntrinsic(name);
    if (mapping == nullptr)
      return createStringError("'" + call.getFunction()->getName() + "' calls __esimd_" + name +
                               ", which has no mapping to an intrinsic of the back end");
    return replaceCall(call, CallBuilder(call, constantsOf(callee)).build(*mapping, name));
  }

  Error replaceCall(CallInst &call, Value *replacement) {
    if (replacement == nullptr)
      return malformedCall(call);
    replace(call, *replacement);
    return Error::success();
  }

  void replace(Instruction &instruction, Value &replacement) {
    if (!instruction.getType()->isVoidTy())
      instruction.replaceAllUsesWith(&replacement);
    replaced_.push_back(&instruction);
  }

  const TemplateArguments &constantsOf(const Function &callee) {
    return constants_.try_emplace(&callee, callee.getName()).first->second;
  }

  const RegisterTypes &registerTypes_;
  DenseMap<const Function *, TemplateArguments> constants_;
  std::vector<Instruction *> postponed_;
  std::vector<Instruction *> replaced_;
};

} // namespace

Error lowerIntrinsics(Module &module, const RegisterTypes &registerTypes) {
  Lowering lowering(registerTypes);
  for (Function &function : module)
    if (Error error = lowering.run(function))
      return error;
  return Error::success();
}

} // namespace postlink::passes::esimd
