// What a call of a declared function becomes: an instruction, an OpenCL.std call, or an import.
#pragma once

#include "passes/spirv/binary.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/IR/Module.h>

#include <optional>

namespace postlink::passes::spirv {

enum class CallForm : uint8_t {
  Function,     // OpFunctionCall
  Instruction,  // `opcode`, with the arguments as its operands
  Extended,     // OpExtInst number `opcode` of OpenCL.std
  Predicate,    // `opcode`, with a boolean result that is widened to the return type
  Atomic,       // `opcode`, with capabilities that depend on the value's type
  PointerCast,  // `opcode`, with the same pointee in another storage class
  SpecConstant, // a scalar with its SpecId and default value
  SpecComposite,
  MinMax,     // a select on the comparison `opcode`
  Saturating, // the unsigned `opcode`, and a select if it wraps
  MemoryCopy,
  MemorySet,
  Lifetime,
  Ignored,
  Lowered, // replaced by lowering.h
};

constexpr uint8_t allArguments = 0xff;
constexpr uint8_t noLiteral = 0xff;

struct Builtin {
  llvm::StringLiteral name;
  CallForm form = CallForm::Function;
  Word opcode = 0;
  // For a `__spirv_` function, the parameter count. For an intrinsic, the arguments that are used.
  uint8_t operandCount = allArguments;
  spv::Capability capability = spv::CapabilityKernel;
  // The argument that is written as a literal instead of an ID.
  uint8_t literalIndex = noLiteral;
  // The translator imports this intrinsic's declaration, although it never calls it.
  bool isImported = false;
  // Replaces `opcode` in a call on floats with the `afn` flag.
  Word approximateOpcode = 0;
  // Calls state their accuracy in the attribute "fpbuiltin-max-error".
  bool hasMaxError = false;
};

struct BuiltinVariable {
  llvm::StringLiteral name;
  spv::BuiltIn builtIn;
  spv::Capability capability = spv::CapabilityKernel;
};

// Names lack their prefixes: "__spirv_", "__spirv_ocl_", "llvm." and "__spirv_BuiltIn".
extern const llvm::ArrayRef<Builtin> instructionBuiltins;
extern const llvm::ArrayRef<Builtin> openClBuiltins;
extern const llvm::ArrayRef<Builtin> intrinsicBuiltins;
extern const llvm::ArrayRef<BuiltinVariable> builtinVariables;

struct Callee {
  const Builtin *builtin;
  // From suffixes of the name, as in __spirv_ConvertFToS_Rint_sat_rte.
  bool saturates = false;
  std::optional<spv::FPRoundingMode> rounding;
};

// Declines a function in a namespace of the translator that the tables lack.
Callee classifyCallee(const llvm::Function &function);

// Returns null for an ordinary variable, and declines an unknown builtin.
const BuiltinVariable *findBuiltinVariable(llvm::StringRef name);

class CalleeTable {
public:
  explicit CalleeTable(const llvm::Module &module);

  // Declines an indirect call.
  const Callee &getCallee(const llvm::CallInst &call) const;
  const Callee &getCallee(const llvm::Function &function) const;

private:
  llvm::DenseMap<const llvm::Function *, Callee> callees_;
};

} // namespace postlink::passes::spirv
