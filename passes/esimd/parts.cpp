#include "passes/esimd/parts.h"

#include "passes/esimd/queries.h"
#include "passes/image/clean_up.h"
#include "passes/load/bitcode.h"
#include "passes/references.h"

#include <llvm/IR/DiagnosticHandler.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Transforms/Utils/Cloning.h>

using namespace llvm;

namespace postlink::passes::esimd {
namespace {

using Closure = SetVector<GlobalValue *>;

// What the roots and the module's lasting variables need, by the rules that made the image.
Closure closureOf(Module &module, ArrayRef<Function *> roots, bool withEsimd,
                  const Options &options) {
  Closure closure(from_range, roots);
  for (GlobalVariable &variable : module.globals())
    if (!variable.isDiscardableIfUnused())
      closure.insert(&variable);
  DenseMap<FunctionType *, SmallVector<Function *, 2>> targets;
  for (Function &function : module)
    if (function.hasFnAttribute(attribute::addressTaken) && !isKernel(function))
      targets[function.getFunctionType()].push_back(&function);

  auto isImported = [&](const Function *function) {
    return function != nullptr && options.allowImageDependencies && isImportable(*function);
  };
  auto take = [&](GlobalValue &global) {
    auto *function = dyn_cast<Function>(&global);
    if (function != nullptr ? withEsimd || !isMarked(*function) : isa<GlobalVariable>(global))
      closure.insert(&global);
  };
  for (size_t next = 0; next < closure.size(); ++next) {
    forEachReference(*closure[next], [&](GlobalValue &global) {
      if (!isImported(dyn_cast<Function>(&global)))
        take(global);
    });
    auto *function = dyn_cast<Function>(closure[next]);
    if (function == nullptr || targets.empty() || isImported(function))
      continue;
    for (Instruction &instruction : instructions(*function))
      if (auto *call = dyn_cast<CallInst>(&instruction); call != nullptr && call->isIndirectCall())
        for (Function *target : targets.lookup(call->getFunctionType()))
          take(*target);
  }
  return closure;
}

Image copyPart(const Image &whole, CodeKind kind, const Options &options) {
  bool isEsimd = kind == CodeKind::Esimd;
  Image part{.ownContext = whole.ownContext,
             .kind = kind,
             .definesVirtualFunctions = whole.definesVirtualFunctions};
  SmallVector<Function *, 8> roots;
  for (Function *function : whole.entryPoints()) {
    if (isMarked(*function) == isEsimd) {
      roots.push_back(function);
      part.entryPointNames.push_back(function->getName().str());
    }
  }
  if (isEsimd)
    append_range(roots, make_pointer_range(make_filter_range(*whole.module, isMarked)));

  Closure closure = closureOf(*whole.module, roots, isEsimd, options);
  SmallPtrSet<const GlobalValue *, 32> defined(from_range, closure);
  ValueToValueMapTy copies;
  part.module = CloneModule(*whole.module, copies,
                            [&](const GlobalValue *global) { return defined.contains(global); });
  dropAspectNumbering(*part.module);
  cleanUp(part, options);
  return part;
}

// LLVM's linker renames and creates struct types, which other images would notice.
Error moveToOwnContext(Image &image) {
  auto context = std::make_shared<LLVMContext>();
  if (Error error = readFully(writeBitcode(*image.module), *context).moveInto(image.module))
    return error;
  image.ownContext = std::move(context);
  return Error::success();
}

void renameSharedDefinitions(Module &esimd, const Module &scalar) {
  for (const GlobalObject &original : scalar.global_objects()) {
    GlobalValue *copy = esimd.getNamedValue(original.getName());
    // The linker itself renames local variables.
    if (copy != nullptr && !copy->isDeclaration() && !original.isDeclaration() &&
        (isa<Function>(copy) || !copy->hasLocalLinkage()))
      copy->setName(original.getName() + ".esimd");
  }
}

// Without a handler, LLVM ends the process on a link error.
struct ErrorRecorder : DiagnosticHandler {
  bool handleDiagnostics(const DiagnosticInfo &diagnostic) override {
    raw_string_ostream out(text);
    DiagnosticPrinterRawOStream printer(out);
    if (diagnostic.getSeverity() == DS_Error)
      diagnostic.print(printer);
    return true;
  }
  std::string text;
};

Error link(Module &destination, std::unique_ptr<Module> source) {
  auto handler = std::make_unique<ErrorRecorder>();
  const ErrorRecorder &recorder = *handler;
  destination.getContext().setDiagnosticHandler(std::move(handler));
  if (Linker::linkModules(destination, std::move(source)))
    return createStringError("cannot link the ESIMD and the scalar code: " + recorder.text);
  return Error::success();
}

} // namespace

Expected<Parts> separate(Image image, const Options &options) {
  if (!options.splitEsimd)
    if (Error error = moveToOwnContext(image))
      return error;

  decltype(Parts::linkagesToRestore) linkages;
  for (Function &function : *image.module) {
    if (function.hasFnAttribute(invokeSimdTarget) && function.hasLinkOnceLinkage()) {
      linkages.emplace_back(function.getName(), function.getLinkage());
      function.setLinkage(GlobalValue::getWeakLinkage(function.hasLinkOnceODRLinkage()));
    }
  }
  return Parts{.esimd = copyPart(image, CodeKind::Esimd, options),
               .scalar = copyPart(image, CodeKind::Scalar, options),
               .linkagesToRestore = std::move(linkages)};
}

Expected<Image> rejoin(Parts parts, const Options &options) {
  Image joined = std::move(parts.esimd);
  renameSharedDefinitions(*joined.module, *parts.scalar.module);
  if (Error error = link(*joined.module, std::move(parts.scalar.module)))
    return error;
  for (const auto &[name, linkage] : parts.linkagesToRestore)
    if (Function *target = joined.module->getFunction(name);
        target != nullptr && !target->isDeclaration())
      target->setLinkage(linkage);
  append_range(joined.entryPointNames, parts.scalar.entryPointNames);
  joined.kind = CodeKind::Mixed;
  cleanUp(joined, options);
  return joined;
}

void releaseUncalledTargets(Image &image, const Options &options) {
  Closure closure = closureOf(*image.module, image.entryPoints(), /*withEsimd=*/true, options);
  for (Function &function : *image.module)
    if (!function.isDeclaration() && !closure.contains(&function))
      function.removeFnAttr(attribute::addressTaken);
}

} // namespace postlink::passes::esimd
