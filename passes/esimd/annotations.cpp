#include "passes/esimd/annotations.h"

#include "passes/esimd/genx.h"
#include "passes/esimd/queries.h"
#include "passes/optimize/signature.h"

using namespace llvm;

namespace postlink::passes::esimd {
namespace {

constexpr unsigned readWrite = 2;
// In the order of SPIR-V's Dim.
constexpr StringLiteral imageTypes[] = {"image1d_t", "image2d_t", "image3d_t"};

// The front end's spelling of an attribute, and the translator's.
using Synonym = std::pair<StringLiteral, StringLiteral>;
constexpr Synonym variableSynonyms[] = {{registerVariable, "VCVolatile"},
                                        {"genx_byte_offset", "VCByteOffset"}};
constexpr Synonym functionSynonyms[] = {{"CMStackCall", stackCall},
                                        {"CMCallable", "VCCallable"},
                                        {"CMEntry", "VCFCEntry"},
                                        {simtFunction, "VCSIMTCall"},
                                        {"CMFloatControl", "VCFloatControl"}};

void annotate(GlobalVariable &variable) {
  variable.addAttribute("VCGlobalVariable");
  for (auto [given, wanted] : variableSynonyms)
    if (variable.hasAttribute(given))
      variable.addAttribute(wanted, variable.getAttribute(given).getValueAsString());
}

void annotate(Function &function) {
  if (function.isIntrinsic() && !function.getName().starts_with(genxPrefix))
    return;
  function.addFnAttr("VCFunction");
  for (auto [given, wanted] : functionSynonyms)
    if (function.hasFnAttribute(given))
      function.addFnAttr(wanted, function.getFnAttribute(given).getValueAsString());
}

Type *typeForBackEnd(const Argument &parameter, const Options &options) {
  LLVMContext &context = parameter.getContext();
  StringRef declared =
      stringAt(parameter.getParent()->getMetadata("kernel_arg_type"), parameter.getArgNo());
  for (auto [dimension, image] : enumerate(imageTypes))
    if (declared.contains(image))
      return TargetExtType::get(context, "spirv.Image", Type::getVoidTy(context),
                                {static_cast<unsigned>(dimension), 0, 0, 0, 0, 0, readWrite});

  Type *type = parameter.getType();
  if (!type->isPointerTy() || parameter.hasByValAttr() ||
      (isAccessor(parameter) && type->getPointerAddressSpace() == localSpace))
    return type;
  if (isAccessor(parameter) && options.esimdStatefulMemory)
    return TargetExtType::get(context, "spirv.BufferSurfaceINTEL", {}, readWrite);
  return PointerType::get(context, globalSpace);
}

Value *convertBack(IRBuilder<> &builder, Argument &parameter, Type *type) {
  if (parameter.getType() == type)
    return &parameter;
  if (!parameter.getType()->isPointerTy())
    return emit(builder, {.name = "address.convert",
                          .effects = Effects::None,
                          .result = type,
                          .operands = {&parameter},
                          .typesInName = {type, parameter.getType()}});
  // SPIR-V casts only to and from the generic space.
  if (type->getPointerAddressSpace() == genericSpace)
    return builder.CreateAddrSpaceCast(&parameter, type);
  return builder.CreateIntToPtr(builder.CreatePtrToInt(&parameter, builder.getInt64Ty()), type);
}

void retypeParameters(Function &kernel, const Options &options) {
  SmallVector<Type *, 8> types;
  for (const Argument &parameter : kernel.args())
    types.push_back(typeForBackEnd(parameter, options));
  if (ArrayRef(types) == kernel.getFunctionType()->params() || !kernel.use_empty())
    return;

  Function &retyped = moveToType(kernel, *FunctionType::get(kernel.getReturnType(), types, false));
  IRBuilder<> builder(&retyped.getEntryBlock().front());
  for (auto [before, after] : zip(kernel.args(), retyped.args())) {
    after.takeName(&before);
    before.replaceAllUsesWith(convertBack(builder, after, before.getType()));
  }
  // Metadata may still mention it.
  kernel.replaceAllUsesWith(&retyped);
  kernel.eraseFromParent();
}

void annotateKernel(Function &kernel) {
  kernel.addFnAttr("CMGenxMain");
  kernel.addFnAttr("oclrt", "1");
  raiseNeed(kernel, slmSize, 0);
  raiseNeed(kernel, namedBarrierCount, 0);
  requireOneLane(kernel);
  for (Argument &parameter : kernel.args())
    parameter.addAttr(Attribute::get(kernel.getContext(), "VCArgumentIOKind", "0"));
}

} // namespace

void annotateForBackEnd(Module &module, const Options &options) {
  // The back end rebuilds this list from the kernels' attributes.
  if (NamedMDNode *kernels = module.getNamedMetadata("genx.kernels"))
    kernels->eraseFromParent();
  for (Function &function : make_early_inc_range(module)) {
    if (isEsimdKernel(function) && !function.isDeclaration()) {
      annotateKernel(function);
      retypeParameters(function, options);
    }
  }
  for (GlobalVariable &variable : module.globals())
    annotate(variable);
  for (Function &function : module)
    annotate(function);
}

} // namespace postlink::passes::esimd
