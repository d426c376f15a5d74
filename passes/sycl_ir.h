// The marks that DPC++ leaves in device IR, and the questions that several passes ask about them.
#pragma once

#include <llvm/ADT/SmallVector.h>
#include <llvm/IR/Function.h>
#include <llvm/IR/GlobalVariable.h>
#include <llvm/IR/Instructions.h>

#include <optional>

namespace postlink::passes {

namespace attribute {
constexpr llvm::StringLiteral moduleId = "sycl-module-id";
constexpr llvm::StringLiteral entryPoint = "sycl-entry-point";
constexpr llvm::StringLiteral virtualFunction = "indirectly-callable";
constexpr llvm::StringLiteral virtualCalls = "calls-indirectly";
constexpr llvm::StringLiteral addressTaken = "referenced-indirectly";
constexpr llvm::StringLiteral registerAllocMode = "sycl-register-alloc-mode";
constexpr llvm::StringLiteral grfSize = "sycl-grf-size";
constexpr llvm::StringLiteral optLevel = "sycl-optlevel";
constexpr llvm::StringLiteral deviceGlobalSize = "sycl-device-global-size";
constexpr llvm::StringLiteral hostPipe = "sycl-host-pipe";
constexpr llvm::StringLiteral uniqueId = "sycl-unique-id";
constexpr llvm::StringLiteral implicitLocalArgument = "sycl-implicit-local-arg";
} // namespace attribute

namespace metadata {
constexpr llvm::StringLiteral usedAspects = "sycl_used_aspects";
constexpr llvm::StringLiteral fixedTargets = "sycl_fixed_targets";
constexpr llvm::StringLiteral workGroupSize = "reqd_work_group_size";
constexpr llvm::StringLiteral maxWorkGroupSize = "max_work_group_size";
constexpr llvm::StringLiteral maxLinearWorkGroupSize = "max_linear_work_group_size";
constexpr llvm::StringLiteral workGroupDimensions = "work_group_num_dim";
constexpr llvm::StringLiteral subGroupSize = "intel_reqd_sub_group_size";
constexpr llvm::StringLiteral jointMatrix = "sycl_joint_matrix";
constexpr llvm::StringLiteral jointMatrixMad = "sycl_joint_matrix_mad";
constexpr llvm::StringLiteral esimd = "sycl_explicit_simd";
constexpr llvm::StringLiteral omittedArguments = "sycl_kernel_omit_args";
constexpr llvm::StringLiteral decorations = "spirv.Decorations";
constexpr llvm::StringLiteral parameterDecorations = "spirv.ParameterDecorations";
// Named metadata.
constexpr llvm::StringLiteral executionModes = "spirv.ExecutionMode";
constexpr llvm::StringLiteral registeredKernels = "sycl_registered_kernels";
constexpr llvm::StringLiteral compileUnits = "llvm.dbg.cu";
} // namespace metadata

constexpr llvm::StringLiteral usedList = "llvm.used";
constexpr llvm::StringLiteral compilerUsedList = "llvm.compiler.used";
constexpr llvm::StringLiteral assertHandler = "__devicelib_assert_fail";

// Address spaces.
constexpr unsigned globalSpace = 1;
constexpr unsigned localSpace = 3;
constexpr unsigned genericSpace = 4;

bool isKernel(const llvm::Function &function);
bool isSpirKernel(const llvm::Function &function);
// The local memory that the runtime passes to a kernel, at a position that the properties give.
bool isImplicitLocalArgument(const llvm::Argument &argument);
// Names such as _Z11__spirv_foov, which the back end implements.
bool isMangledBuiltin(llvm::StringRef name);
// Intrinsics, builtins and reserved names: nobody expects the program to define them.
bool isProvidedByRuntime(const llvm::Function &function);
bool isBfloat16Conversion(llvm::StringRef name);
bool isInvokeSimd(llvm::StringRef name);

// Which setting of the options makes a function an entry point.
enum class EntryKind : uint8_t {
  Never,
  Always,
  WhenExternalsCount,   // a SYCL_EXTERNAL function
  WhenOnlyKernelsCount, // a virtual function that is not SYCL_EXTERNAL
};
EntryKind entryKind(const llvm::Function &function);
bool isEntryPoint(EntryKind kind, bool onlyKernels);

// Whether another image may supply the function when image dependencies are allowed.
bool isImportable(const llvm::Function &function);

bool isDeviceGlobal(const llvm::GlobalVariable &variable);
bool hasImageScope(const llvm::GlobalVariable &variable);
// The name by which the host finds a device global or a host pipe.
llvm::StringRef uniqueIdOf(const llvm::GlobalVariable &variable);

// A string attribute's decimal value; nothing if it is absent, malformed or out of range.
template <class Integer> std::optional<Integer> numberIn(llvm::Attribute attribute) {
  Integer value = 0;
  return attribute.getValueAsString().getAsInteger(10, value) ? std::nullopt : std::optional(value);
}

// The integer operands of an attachment, zero-extended; none if it is absent.
llvm::SmallVector<uint64_t, 4> integersOf(const llvm::Function &function, llvm::StringRef kind);
// The node's string operand at `index`, or nothing.
llvm::StringRef stringAt(const llvm::MDNode *node, unsigned index);

// An i32 as a metadata operand.
llvm::Metadata *integerNode(llvm::LLVMContext &context, uint32_t value);

// The calls that use a function, in the order of its use list.
llvm::SmallVector<llvm::CallInst *, 8> callsUsing(llvm::Function &function);
// Whether the use is the address of a store, and not the value stored.
bool storesThrough(const llvm::Use &use);

struct Aspect {
  llvm::StringRef name; // empty when the IR gives a bare number
  uint32_t value;
};
llvm::SmallVector<Aspect, 4> usedAspects(const llvm::Function &function);

} // namespace postlink::passes
