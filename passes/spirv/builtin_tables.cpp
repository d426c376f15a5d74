// The builtins that the writer accepts. The tests call every row.
#include "passes/spirv/builtins.h"

#include <spirv/unified1/OpenCL.std.h>

using namespace llvm;

namespace postlink::passes::spirv {
// A namespace of its own, since the enumerators below have the names of LLVM classes.
namespace rows {

using enum CallForm;

#define ROW(name, form, ...)                                                                       \
  Builtin { #name, form, spv::Op##name, __VA_ARGS__ }
#define GROUP_SCAN(name, capability) ROW(name, Instruction, 3, spv::Capability##capability, 1)
#define NON_UNIFORM(name, operandCount, capability)                                                \
  ROW(GroupNonUniform##name, Instruction, operandCount, spv::CapabilityGroupNonUniform##capability)
#define NON_UNIFORM_SCAN(name) GROUP_SCAN(GroupNonUniform##name, GroupNonUniformArithmetic)

constexpr Builtin instructionRows[] = {
    ROW(ConvertFToU, Instruction, 1),
    ROW(ConvertFToS, Instruction, 1),
    ROW(ConvertSToF, Instruction, 1),
    ROW(ConvertUToF, Instruction, 1),
    ROW(UConvert, Instruction, 1),
    ROW(SConvert, Instruction, 1),
    ROW(FConvert, Instruction, 1),
    ROW(SatConvertSToU, Instruction, 1),
    ROW(SatConvertUToS, Instruction, 1),
    ROW(ConvertFToBF16INTEL, Instruction, 1, spv::CapabilityBFloat16ConversionINTEL),
    ROW(ConvertBF16ToFINTEL, Instruction, 1, spv::CapabilityBFloat16ConversionINTEL),
    ROW(GenericCastToPtrExplicit, PointerCast, 2, spv::CapabilityKernel, 1),
    ROW(Dot, Instruction, 2),
    ROW(BitCount, Instruction, 1),
    ROW(BitReverse, Instruction, 1, spv::CapabilityBitInstructions),

    ROW(IsNan, Predicate, 1),
    ROW(IsInf, Predicate, 1),
    ROW(IsFinite, Predicate, 1),
    ROW(IsNormal, Predicate, 1),
    ROW(SignBitSet, Predicate, 1),
    ROW(Ordered, Predicate, 2),
    ROW(Unordered, Predicate, 2),
    ROW(FOrdEqual, Predicate, 2),
    ROW(FOrdNotEqual, Predicate, 2),
    ROW(FUnordNotEqual, Predicate, 2),
    ROW(FOrdLessThan, Predicate, 2),
    ROW(FOrdLessThanEqual, Predicate, 2),
    ROW(FOrdGreaterThan, Predicate, 2),
    ROW(FOrdGreaterThanEqual, Predicate, 2),
    {"LessOrGreater", Predicate, spv::OpFOrdNotEqual, 2},

    ROW(ControlBarrier, Instruction, 3),
    ROW(MemoryBarrier, Instruction, 2),
    ROW(AtomicLoad, Atomic, 3),
    ROW(AtomicStore, Atomic, 4),
    ROW(AtomicExchange, Atomic, 4),
    ROW(AtomicCompareExchange, Atomic, 6),
    ROW(AtomicIAdd, Atomic, 4),
    ROW(AtomicISub, Atomic, 4),
    ROW(AtomicSMin, Atomic, 4),
    ROW(AtomicUMin, Atomic, 4),
    ROW(AtomicSMax, Atomic, 4),
    ROW(AtomicUMax, Atomic, 4),
    ROW(AtomicAnd, Atomic, 4),
    ROW(AtomicOr, Atomic, 4),
    ROW(AtomicXor, Atomic, 4),
    ROW(AtomicFAddEXT, Atomic, 4),
    ROW(AtomicFMinEXT, Atomic, 4),
    ROW(AtomicFMaxEXT, Atomic, 4),

    ROW(GroupAsyncCopy, Instruction, 6),
    ROW(GroupWaitEvents, Instruction, 3),
    ROW(GroupAll, Instruction, 2, spv::CapabilityGroups),
    ROW(GroupAny, Instruction, 2, spv::CapabilityGroups),
    ROW(GroupBroadcast, Instruction, 3, spv::CapabilityGroups),
    GROUP_SCAN(GroupIAdd, Groups),
    GROUP_SCAN(GroupFAdd, Groups),
    GROUP_SCAN(GroupFMin, Groups),
    GROUP_SCAN(GroupUMin, Groups),
    GROUP_SCAN(GroupSMin, Groups),
    GROUP_SCAN(GroupFMax, Groups),
    GROUP_SCAN(GroupUMax, Groups),
    GROUP_SCAN(GroupSMax, Groups),
    GROUP_SCAN(GroupIMulKHR, GroupUniformArithmeticKHR),
    GROUP_SCAN(GroupFMulKHR, GroupUniformArithmeticKHR),
    GROUP_SCAN(GroupBitwiseAndKHR, GroupUniformArithmeticKHR),
    GROUP_SCAN(GroupBitwiseOrKHR, GroupUniformArithmeticKHR),
    GROUP_SCAN(GroupBitwiseXorKHR, GroupUniformArithmeticKHR),
    GROUP_SCAN(GroupLogicalAndKHR, GroupUniformArithmeticKHR),
    GROUP_SCAN(GroupLogicalOrKHR, GroupUniformArithmeticKHR),

    NON_UNIFORM(Elect, 1, ),
    NON_UNIFORM(All, 2, Vote),
    NON_UNIFORM(Any, 2, Vote),
    NON_UNIFORM(Ballot, 2, Ballot),
    NON_UNIFORM(BallotFindLSB, 2, Ballot),
    NON_UNIFORM(Shuffle, 3, Shuffle),
    NON_UNIFORM(ShuffleXor, 3, Shuffle),
    NON_UNIFORM(ShuffleUp, 3, ShuffleRelative),
    NON_UNIFORM(ShuffleDown, 3, ShuffleRelative),
    GROUP_SCAN(GroupNonUniformBallotBitCount, GroupNonUniformBallot),
    NON_UNIFORM_SCAN(IAdd),
    NON_UNIFORM_SCAN(FAdd),
    NON_UNIFORM_SCAN(IMul),
    NON_UNIFORM_SCAN(FMul),
    NON_UNIFORM_SCAN(SMin),
    NON_UNIFORM_SCAN(UMin),
    NON_UNIFORM_SCAN(FMin),
    NON_UNIFORM_SCAN(SMax),
    NON_UNIFORM_SCAN(UMax),
    NON_UNIFORM_SCAN(FMax),
    NON_UNIFORM_SCAN(BitwiseAnd),
    NON_UNIFORM_SCAN(BitwiseOr),
    NON_UNIFORM_SCAN(BitwiseXor),

    ROW(SubgroupShuffleINTEL, Instruction, 2, spv::CapabilitySubgroupShuffleINTEL),
    ROW(SubgroupShuffleXorINTEL, Instruction, 2, spv::CapabilitySubgroupShuffleINTEL),
    ROW(SubgroupShuffleUpINTEL, Instruction, 3, spv::CapabilitySubgroupShuffleINTEL),
    ROW(SubgroupShuffleDownINTEL, Instruction, 3, spv::CapabilitySubgroupShuffleINTEL),
    ROW(SubgroupBlockReadINTEL, Instruction, 1, spv::CapabilitySubgroupBufferBlockIOINTEL),
    ROW(SubgroupBlockWriteINTEL, Instruction, 2, spv::CapabilitySubgroupBufferBlockIOINTEL),

    ROW(SpecConstant, SpecConstant, 2),
    ROW(SpecConstantComposite, SpecComposite, allArguments),
};

#undef NON_UNIFORM_SCAN
#undef NON_UNIFORM
#undef GROUP_SCAN
#undef ROW

constexpr Builtin makeOpenClRow(StringLiteral name, Word opcode) {
  Builtin row{name, Extended, opcode};
  if (opcode == OpenCLLIB::Vloadn || opcode == OpenCLLIB::Vload_halfn ||
      opcode == OpenCLLIB::Vloada_halfn)
    row.literalIndex = 2;
  if (opcode == OpenCLLIB::Vstore_half_r || opcode == OpenCLLIB::Vstore_halfn_r ||
      opcode == OpenCLLIB::Vstorea_halfn_r)
    row.literalIndex = 3;
  return row;
}

constexpr Builtin openClRows[] = {
// Generated from the grammar in SPIRV-Headers.
#include "passes/spirv/opencl_rows.inc"
};

constexpr Builtin makeMathRow(StringLiteral name, Word opcode, Word approximateOpcode = 0) {
  return {.name = name, .form = Extended, .opcode = opcode, .approximateOpcode = approximateOpcode};
}

constexpr Builtin markImported(Builtin row) {
  row.isImported = true;
  return row;
}

constexpr Builtin intrinsicRows[] = {
    makeMathRow("ceil", OpenCLLIB::Ceil),
    makeMathRow("copysign", OpenCLLIB::Copysign),
    makeMathRow("cos", OpenCLLIB::Cos, OpenCLLIB::Native_cos),
    makeMathRow("exp", OpenCLLIB::Exp, OpenCLLIB::Native_exp),
    makeMathRow("exp2", OpenCLLIB::Exp2, OpenCLLIB::Native_exp2),
    makeMathRow("fabs", OpenCLLIB::Fabs),
    makeMathRow("floor", OpenCLLIB::Floor),
    makeMathRow("fma", OpenCLLIB::Fma),
    makeMathRow("fmuladd", OpenCLLIB::Mad),
    makeMathRow("log", OpenCLLIB::Log, OpenCLLIB::Native_log),
    makeMathRow("log10", OpenCLLIB::Log10, OpenCLLIB::Native_log10),
    makeMathRow("log2", OpenCLLIB::Log2, OpenCLLIB::Native_log2),
    makeMathRow("maximum", OpenCLLIB::Fmax),
    makeMathRow("maxnum", OpenCLLIB::Fmax),
    makeMathRow("minimum", OpenCLLIB::Fmin),
    makeMathRow("minnum", OpenCLLIB::Fmin),
    makeMathRow("nearbyint", OpenCLLIB::Rint),
    makeMathRow("pow", OpenCLLIB::Pow),
    makeMathRow("powi", OpenCLLIB::Pown),
    makeMathRow("rint", OpenCLLIB::Rint),
    makeMathRow("round", OpenCLLIB::Round),
    makeMathRow("roundeven", OpenCLLIB::Rint),
    makeMathRow("sin", OpenCLLIB::Sin, OpenCLLIB::Native_sin),
    makeMathRow("sqrt", OpenCLLIB::Sqrt, OpenCLLIB::Native_sqrt),
    makeMathRow("tan", OpenCLLIB::Tan, OpenCLLIB::Native_tan),
    makeMathRow("trunc", OpenCLLIB::Trunc),
    markImported(makeMathRow("sadd.sat", OpenCLLIB::SAdd_sat)),
    markImported(makeMathRow("ssub.sat", OpenCLLIB::SSub_sat)),
    markImported({"uadd.sat", Saturating, spv::OpIAdd}),
    markImported({"usub.sat", Saturating, spv::OpISub}),
    {.name = "fpbuiltin.fdiv.f32",
     .form = Instruction,
     .opcode = spv::OpFDiv,
     .operandCount = 2,
     .hasMaxError = true},
    {.name = "fpbuiltin.sqrt.f32",
     .form = Extended,
     .opcode = OpenCLLIB::Sqrt,
     .operandCount = 1,
     .hasMaxError = true},
    {"abs", Extended, OpenCLLIB::SAbs, 1},
    {"ctlz", Extended, OpenCLLIB::Clz, 1},
    {"cttz", Extended, OpenCLLIB::Ctz, 1},
    {"ctpop", Instruction, spv::OpBitCount},
    {"bitreverse", Instruction, spv::OpBitReverse, 1, spv::CapabilityBitInstructions},
    {"assume", Instruction, spv::OpAssumeTrueKHR, 1, spv::CapabilityExpectAssumeKHR},
    {"expect", Instruction, spv::OpExpectKHR, 2, spv::CapabilityExpectAssumeKHR},
    {"smax", MinMax, spv::OpSGreaterThan},
    {"smin", MinMax, spv::OpSLessThan},
    {"umax", MinMax, spv::OpUGreaterThan},
    {"umin", MinMax, spv::OpULessThan},
    {"memcpy", MemoryCopy},
    {"memset", MemorySet},
    {"lifetime.start", Lifetime, spv::OpLifetimeStart},
    {"lifetime.end", Lifetime, spv::OpLifetimeStop},
    {"experimental.noalias.scope.decl", Ignored},
    {"trap", Ignored},
    markImported({"memmove", Lowered}),
    markImported({"bswap", Lowered}),
    markImported({"fshl", Lowered}),
    markImported({"fshr", Lowered}),
};

#define ROW(name, ...)                                                                             \
  BuiltinVariable { #name, spv::BuiltIn##name, __VA_ARGS__ }

constexpr BuiltinVariable variableRows[] = {
    ROW(GlobalInvocationId),
    ROW(GlobalLinearId),
    ROW(GlobalOffset),
    ROW(GlobalSize),
    ROW(LocalInvocationId),
    ROW(LocalInvocationIndex),
    ROW(NumSubgroups),
    ROW(NumWorkgroups),
    ROW(SubgroupId),
    ROW(SubgroupLocalInvocationId),
    ROW(SubgroupMaxSize),
    ROW(SubgroupSize),
    ROW(WorkgroupId),
    ROW(WorkgroupSize),
    ROW(SubgroupEqMask, spv::CapabilityGroupNonUniformBallot),
    ROW(SubgroupGeMask, spv::CapabilityGroupNonUniformBallot),
    ROW(SubgroupGtMask, spv::CapabilityGroupNonUniformBallot),
    ROW(SubgroupLeMask, spv::CapabilityGroupNonUniformBallot),
    ROW(SubgroupLtMask, spv::CapabilityGroupNonUniformBallot),
};

#undef ROW

} // namespace rows

const ArrayRef<Builtin> instructionBuiltins = rows::instructionRows;
const ArrayRef<Builtin> openClBuiltins = rows::openClRows;
const ArrayRef<Builtin> intrinsicBuiltins = rows::intrinsicRows;
const ArrayRef<BuiltinVariable> builtinVariables = rows::variableRows;

} // namespace postlink::passes::spirv
