// All instructions but calls and branches.
#include "passes/spirv/function_writer.h"
#include "passes/spirv/unsupported.h"

using namespace llvm;

namespace postlink::passes::spirv {
namespace {

[[noreturn]] void declineInstruction(const Instruction &instruction, StringRef detail = "") {
  decline("instruction '" + Twine(instruction.getOpcodeName()) + "'" + detail);
}

bool isBoolean(const Value &value) { return value.getType()->isIntOrIntVectorTy(1); }

spv::Op getBooleanOpcode(const Instruction &instruction) {
  const auto *comparison = dyn_cast<ICmpInst>(&instruction);
  if (comparison != nullptr && comparison->isEquality())
    return comparison->getPredicate() == CmpInst::ICMP_EQ ? spv::OpLogicalEqual
                                                          : spv::OpLogicalNotEqual;
  if (!instruction.isBitwiseLogicOp())
    declineInstruction(instruction, " on i1");
  return instruction.getOpcode() == Instruction::And  ? spv::OpLogicalAnd
         : instruction.getOpcode() == Instruction::Or ? spv::OpLogicalOr
                                                      : spv::OpLogicalNotEqual;
}

// clang-format off
spv::Op getOpcode(const Instruction &instruction) {
  switch (instruction.getOpcode()) {
  case Instruction::Add:      return spv::OpIAdd;
  case Instruction::Sub:      return spv::OpISub;
  case Instruction::Mul:      return spv::OpIMul;
  case Instruction::UDiv:     return spv::OpUDiv;
  case Instruction::SDiv:     return spv::OpSDiv;
  case Instruction::URem:     return spv::OpUMod;
  case Instruction::SRem:     return spv::OpSRem;
  case Instruction::FAdd:     return spv::OpFAdd;
  case Instruction::FSub:     return spv::OpFSub;
  case Instruction::FMul:     return spv::OpFMul;
  case Instruction::FDiv:     return spv::OpFDiv;
  case Instruction::FRem:     return spv::OpFRem;
  case Instruction::Shl:      return spv::OpShiftLeftLogical;
  case Instruction::LShr:     return spv::OpShiftRightLogical;
  case Instruction::AShr:     return spv::OpShiftRightArithmetic;
  case Instruction::And:      return spv::OpBitwiseAnd;
  case Instruction::Or:       return spv::OpBitwiseOr;
  case Instruction::Xor:      return spv::OpBitwiseXor;
  case Instruction::Trunc:
  case Instruction::ZExt:     return spv::OpUConvert;
  case Instruction::SExt:     return spv::OpSConvert;
  case Instruction::FPToUI:   return spv::OpConvertFToU;
  case Instruction::FPToSI:   return spv::OpConvertFToS;
  case Instruction::UIToFP:   return spv::OpConvertUToF;
  case Instruction::SIToFP:   return spv::OpConvertSToF;
  case Instruction::FPTrunc:
  case Instruction::FPExt:    return spv::OpFConvert;
  case Instruction::PtrToInt: return spv::OpConvertPtrToU;
  case Instruction::IntToPtr: return spv::OpConvertUToPtr;
  case Instruction::BitCast:  return spv::OpBitcast;
  default:                    declineInstruction(instruction);
  }
}

spv::Op getComparisonOpcode(const CmpInst &comparison) {
  switch (comparison.getPredicate()) {
  case CmpInst::ICMP_EQ:  return spv::OpIEqual;
  case CmpInst::ICMP_NE:  return spv::OpINotEqual;
  case CmpInst::ICMP_UGT: return spv::OpUGreaterThan;
  case CmpInst::ICMP_UGE: return spv::OpUGreaterThanEqual;
  case CmpInst::ICMP_ULT: return spv::OpULessThan;
  case CmpInst::ICMP_ULE: return spv::OpULessThanEqual;
  case CmpInst::ICMP_SGT: return spv::OpSGreaterThan;
  case CmpInst::ICMP_SGE: return spv::OpSGreaterThanEqual;
  case CmpInst::ICMP_SLT: return spv::OpSLessThan;
  case CmpInst::ICMP_SLE: return spv::OpSLessThanEqual;
  case CmpInst::FCMP_OEQ: return spv::OpFOrdEqual;
  case CmpInst::FCMP_ONE: return spv::OpFOrdNotEqual;
  case CmpInst::FCMP_OGT: return spv::OpFOrdGreaterThan;
  case CmpInst::FCMP_OGE: return spv::OpFOrdGreaterThanEqual;
  case CmpInst::FCMP_OLT: return spv::OpFOrdLessThan;
  case CmpInst::FCMP_OLE: return spv::OpFOrdLessThanEqual;
  case CmpInst::FCMP_ORD: return spv::OpOrdered;
  case CmpInst::FCMP_UEQ: return spv::OpFUnordEqual;
  case CmpInst::FCMP_UNE: return spv::OpFUnordNotEqual;
  case CmpInst::FCMP_UGT: return spv::OpFUnordGreaterThan;
  case CmpInst::FCMP_UGE: return spv::OpFUnordGreaterThanEqual;
  case CmpInst::FCMP_ULT: return spv::OpFUnordLessThan;
  case CmpInst::FCMP_ULE: return spv::OpFUnordLessThanEqual;
  case CmpInst::FCMP_UNO: return spv::OpUnordered;
  default:                declineInstruction(comparison, " with a constant result");
  }
}
// clang-format on

spv::Op getAddressSpaceCastOpcode(const AddrSpaceCastInst &cast) {
  unsigned source = cast.getSrcAddressSpace();
  unsigned destination = cast.getDestAddressSpace();
  if ((source != Generic && destination != Generic) || source == ReadOnly ||
      destination == ReadOnly)
    decline("cast from address space " + Twine(source) + " to " + Twine(destination));
  return destination == Generic ? spv::OpPtrCastToGeneric : spv::OpGenericCastToPtr;
}

} // namespace

Id FunctionWriter::writeBinary(BinaryOperator &instruction) {
  spv::Op opcode = isBoolean(instruction) ? getBooleanOpcode(instruction) : getOpcode(instruction);
  if ((opcode == spv::OpFAdd || opcode == spv::OpFSub) && !instruction.hasAllowContract())
    symbol_->forbidsContraction = true;
  return emitWithOperands(instruction, opcode);
}

Id FunctionWriter::writeComparison(CmpInst &comparison) {
  Value &left = *comparison.getOperand(0);
  spv::Op opcode = isBoolean(left) ? getBooleanOpcode(comparison) : getComparisonOpcode(comparison);
  if (!left.getType()->isPointerTy())
    return emitWithOperands(comparison, opcode);
  Id operands[] = {getOperand(comparison, 0), getOperand(comparison, 1)};
  Id integer = types_.getType(Type::getInt64Ty(comparison.getContext()));
  for (Id &operand : operands)
    operand = emitTemporary(spv::OpConvertPtrToU, integer, {operand});
  return emitResult(comparison, opcode, getType(comparison), operands);
}

Id FunctionWriter::writeCast(CastInst &cast) {
  Value &operand = *cast.getOperand(0);
  if (isBoolean(operand) || isBoolean(cast))
    declineInstruction(cast, " on i1");
  if (auto *addressSpaceCast = dyn_cast<AddrSpaceCastInst>(&cast))
    return emitWithOperands(cast, getAddressSpaceCastOpcode(*addressSpaceCast));
  if (isa<BitCastInst>(cast) && cast.getType()->isPointerTy() &&
      isa<ConstantPointerNull, UndefValue>(operand)) {
    getType(cast);
    return types_.addConstant(isa<UndefValue>(operand) ? spv::OpUndef : spv::OpConstantNull,
                              state_.pointees.getType(cast), {}, defineResult(cast));
  }
  return emitWithOperands(cast, getOpcode(cast));
}

// A variable goes before the first instruction of its block that is neither a variable nor a phi.
Id FunctionWriter::writeVariable(AllocaInst &variable) {
  if (variable.isArrayAllocation() || variable.getAddressSpace() != Private)
    declineInstruction(variable, " with a count or an address space");
  if (results_.contains(&variable))
    declineInstruction(variable, " after its first use");
  Section declaration;
  Id type = getType(variable);
  Id id = defineResult(variable);
  declaration.add(spv::OpVariable, {type, id, spv::StorageClassFunction});
  const Section &code = block_->code;
  size_t &offset = block_->variableOffset;
  while (offset < code.words.size() &&
         is_contained({spv::OpVariable, spv::OpPhi}, code.getOpcode(offset)))
    offset += code.getWordCount(offset);
  insertCode(*block_, offset, declaration);
  binary_.decorate(id, spv::DecorationAlignment, {Word(variable.getAlign().value())});
  return id;
}

Id FunctionWriter::writePhi(PHINode &phi) {
  Id type = getType(phi);
  Operands operands;
  for (auto [value, predecessor] : zip(phi.incoming_values(), phi.blocks()))
    operands.append({getValue(*value), getBlock(*predecessor).label});
  return emitResult(phi, spv::OpPhi, type, operands);
}

Id FunctionWriter::writeComposite(Instruction &instruction) {
  bool inserts = isa<InsertValueInst, InsertElementInst>(instruction);
  Operands literals;
  if (auto *shuffle = dyn_cast<ShuffleVectorInst>(&instruction)) {
    append_range(literals, shuffle->getShuffleMask());
  } else if (auto *extraction = dyn_cast<ExtractValueInst>(&instruction)) {
    append_range(literals, extraction->indices());
  } else if (auto *insertion = dyn_cast<InsertValueInst>(&instruction)) {
    append_range(literals, insertion->indices());
  } else if (auto *index = dyn_cast<ConstantInt>(instruction.getOperand(inserts ? 2 : 1))) {
    literals.push_back(encodeScalar(*index)[0]);
  } else {
    return emitWithOperands(instruction,
                            inserts ? spv::OpVectorInsertDynamic : spv::OpVectorExtractDynamic);
  }

  spv::Op opcode = spv::OpCompositeInsert;
  Operands operands;
  if (inserts) {
    operands = {getOperand(instruction, 1), getOperand(instruction, 0)};
  } else {
    opcode = isa<ShuffleVectorInst>(instruction) ? spv::OpVectorShuffle : spv::OpCompositeExtract;
    getType(instruction);
    operands = {getOperand(instruction, 0)};
    if (opcode == spv::OpVectorShuffle)
      operands.push_back(getOperand(instruction, 1));
  }
  operands.append(literals);
  return emitResult(instruction, opcode, getType(instruction), operands);
}

Id FunctionWriter::writeLoadOrStore(Instruction &instruction) {
  if (instruction.isAtomic())
    declineInstruction(instruction, " with an atomic ordering");
  Operands access{spv::MemoryAccessAlignedMask, Word(getLoadStoreAlignment(&instruction).value())};
  if (instruction.isVolatile())
    access[0] |= spv::MemoryAccessVolatileMask;
  if (instruction.hasMetadataOtherThanDebugLoc()) {
    if (instruction.hasMetadata(LLVMContext::MD_nontemporal))
      access[0] |= spv::MemoryAccessNontemporalMask;
    for (auto [kind, mask] :
         {std::pair{LLVMContext::MD_alias_scope, spv::MemoryAccessAliasScopeINTELMaskMask},
          std::pair{LLVMContext::MD_noalias, spv::MemoryAccessNoAliasINTELMaskMask}}) {
      const MDNode *list = instruction.getMetadata(kind);
      if (Id id = list != nullptr ? getAliasScopeList(*list) : 0) {
        access[0] |= mask;
        access.push_back(id);
      }
    }
  }
  if (isa<StoreInst>(instruction)) {
    emit(spv::OpStore, {getOperand(instruction, 1), getOperand(instruction, 0)}, access);
    return 0;
  }
  access.insert(access.begin(), getOperand(instruction, 0));
  return emitResult(instruction, spv::OpLoad, getType(instruction), access);
}

Id FunctionWriter::writeInstruction(Instruction &instruction) {
  if (auto *binary = dyn_cast<BinaryOperator>(&instruction))
    return writeBinary(*binary);
  if (auto *conversion = dyn_cast<CastInst>(&instruction))
    return writeCast(*conversion);
  switch (instruction.getOpcode()) {
  case Instruction::FNeg:
    return emitWithOperands(instruction, spv::OpFNegate);
  case Instruction::Select:
    return emitWithOperands(instruction, spv::OpSelect);
  case Instruction::GetElementPtr:
    return emitWithOperands(instruction, cast<GetElementPtrInst>(instruction).isInBounds()
                                             ? spv::OpInBoundsPtrAccessChain
                                             : spv::OpPtrAccessChain);
  case Instruction::ICmp:
  case Instruction::FCmp:
    return writeComparison(cast<CmpInst>(instruction));
  case Instruction::Alloca:
    return writeVariable(cast<AllocaInst>(instruction));
  case Instruction::PHI:
    return writePhi(cast<PHINode>(instruction));
  case Instruction::Load:
  case Instruction::Store:
    return writeLoadOrStore(instruction);
  case Instruction::ExtractValue:
  case Instruction::InsertValue:
  case Instruction::ExtractElement:
  case Instruction::InsertElement:
  case Instruction::ShuffleVector:
    return writeComposite(instruction);
  case Instruction::Call:
    return writeCall(cast<CallInst>(instruction));
  case Instruction::Br:
    writeBranch(cast<BranchInst>(instruction));
    return 0;
  case Instruction::Switch:
    writeSwitch(cast<SwitchInst>(instruction));
    return 0;
  case Instruction::Ret:
    if (instruction.getNumOperands() == 0)
      emit(spv::OpReturn);
    else
      emit(spv::OpReturnValue, {getOperand(instruction, 0)});
    return 0;
  case Instruction::Unreachable:
    emit(spv::OpUnreachable);
    return 0;
  default:
    declineInstruction(instruction);
  }
}

} // namespace postlink::passes::spirv
