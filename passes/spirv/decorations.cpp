// What an instruction's name, flags and metadata add to its result.
#include "passes/spirv/function_writer.h"
#include "passes/spirv/unsupported.h"

#include <llvm/IR/Operator.h>

using namespace llvm;

namespace postlink::passes::spirv {
namespace {

// The classes that the result and all `float` parameters exclude.
FPClassTest getExcludedClasses(const Function &function) {
  auto widen = [](FPClassTest test) {
    return ((test & fcNan) != fcNone ? fcNan : fcNone) |
           ((test & fcInf) != fcNone ? fcInf : fcNone);
  };
  FPClassTest excluded = widen(function.getAttributes().getRetNoFPClass());
  for (const Argument &parameter : function.args())
    if (parameter.getType()->isFloatTy())
      excluded &= widen(parameter.getNoFPClass());
  return excluded;
}

// Accepts the two values that the compiler uses by default.
const ConstantFP *getBuiltinMaxError(const CallInst &call) {
  StringRef text = call.getAttributes().getFnAttr("fpbuiltin-max-error").getValueAsString();
  if (text != "2.5" && text != "3.0")
    decline("accuracy '" + text + "' of '" + call.getCalledFunction()->getName() + "'");
  return cast<ConstantFP>(ConstantFP::get(Type::getFloatTy(call.getContext()), text));
}

const ConstantFP *getMetadataMaxError(const Instruction &instruction) {
  const MDNode *node = instruction.getMetadata(LLVMContext::MD_fpmath);
  return node != nullptr ? mdconst::extract<ConstantFP>(node->getOperand(0)) : nullptr;
}

} // namespace

Id FunctionWriter::getAliasDeclaration(const MDNode &node, spv::Op opcode,
                                       ArrayRef<Word> operands) {
  Id &id = aliasDeclarations_[&node];
  if (id == 0) {
    id = binary_.allocateId();
    binary_.require(spv::CapabilityMemoryAccessAliasingINTEL);
    binary_.aliasScopes.add(opcode, {id}, operands);
  }
  return id;
}

// Returns 0 for an empty list.
Id FunctionWriter::getAliasScopeList(const MDNode &list) {
  if (Id id = aliasDeclarations_.lookup(&list); id != 0 || list.getNumOperands() == 0)
    return id;
  Operands scopes;
  for (const MDOperand &operand : list.operands()) {
    const auto *scope = dyn_cast_or_null<MDNode>(operand);
    if (scope == nullptr || scope->getNumOperands() < 2 ||
        !isa_and_nonnull<MDNode>(scope->getOperand(1)))
      decline("malformed alias scope");
    Id domain =
        getAliasDeclaration(*cast<MDNode>(scope->getOperand(1)), spv::OpAliasDomainDeclINTEL, {});
    scopes.push_back(getAliasDeclaration(*scope, spv::OpAliasScopeDeclINTEL, {domain}));
  }
  return getAliasDeclaration(list, spv::OpAliasScopeListDeclINTEL, scopes);
}

void FunctionWriter::decorateFastMath(Instruction &instruction, Id id) {
  FastMathFlags flags = instruction.getFastMathFlags();
  Word mode = spv::FPFastMathModeFastMask;
  if (!flags.isFast()) {
    auto *call = dyn_cast<CallInst>(&instruction);
    FPClassTest excluded =
        call != nullptr ? getExcludedClasses(*call->getCalledFunction()) : fcNone;
    mode = (flags.noNaNs() || (excluded & fcNan) != fcNone ? spv::FPFastMathModeNotNaNMask : 0) |
           (flags.noInfs() || (excluded & fcInf) != fcNone ? spv::FPFastMathModeNotInfMask : 0) |
           (flags.noSignedZeros() ? spv::FPFastMathModeNSZMask : 0) |
           (flags.allowReciprocal() ? spv::FPFastMathModeAllowRecipMask : 0) |
           (flags.allowContract() ? spv::FPFastMathModeAllowContractMask : 0) |
           (flags.allowReassoc() ? spv::FPFastMathModeAllowReassocMask : 0);
    if (flags.allowContract() || flags.allowReassoc())
      binary_.require(spv::CapabilityFPFastMathModeINTEL);
  }
  if (mode != 0)
    binary_.decorate(id, spv::DecorationFPFastMathMode, {mode});
}

void FunctionWriter::decorateAliasScopes(const CallInst &call, Id id) {
  for (auto [kind, decoration] :
       {std::pair{LLVMContext::MD_alias_scope, spv::DecorationAliasScopeINTEL},
        std::pair{LLVMContext::MD_noalias, spv::DecorationNoAliasINTEL}}) {
    const MDNode *list = call.getMetadata(kind);
    if (list == nullptr)
      continue;
    if (list->getNumOperands() == 0)
      return;
    binary_.decorate(id, decoration, {getAliasScopeList(*list)});
  }
}

void FunctionWriter::decorateResult(Instruction &instruction, Id id) {
  if (id == 0)
    return;
  if (instruction.hasName())
    binary_.addName(id, instruction.getName());
  auto *call = dyn_cast<CallInst>(&instruction);
  const Builtin *builtin = call != nullptr ? state_.callees.getCallee(*call).builtin : nullptr;
  if (auto *arithmetic = dyn_cast<OverflowingBinaryOperator>(&instruction)) {
    if (arithmetic->hasNoSignedWrap())
      binary_.decorate(id, spv::DecorationNoSignedWrap);
    if (arithmetic->hasNoUnsignedWrap())
      binary_.decorate(id, spv::DecorationNoUnsignedWrap);
    if (arithmetic->getNoWrapKind() != 0)
      binary_.requireMinorVersion(4);
  } else if (isa<FPMathOperator>(instruction) &&
             (call != nullptr ? builtin->form == CallForm::Extended
                              : isa<BinaryOperator, UnaryOperator, FCmpInst>(instruction))) {
    decorateFastMath(instruction, id);
  }

  if (call != nullptr && call->hasMetadataOtherThanDebugLoc() && call->mayReadOrWriteMemory() &&
      !isa<IntrinsicInst>(call))
    decorateAliasScopes(*call, id);
  const ConstantFP *maxError = call != nullptr && builtin->hasMaxError
                                   ? getBuiltinMaxError(*call)
                                   : getMetadataMaxError(instruction);
  if (maxError != nullptr && state_.options.allowsMaxError) {
    binary_.require(spv::CapabilityFPMaxErrorINTEL);
    binary_.decorate(id, spv::DecorationFPMaxErrorDecorationINTEL, encodeScalar(*maxError));
  }
}

} // namespace postlink::passes::spirv
