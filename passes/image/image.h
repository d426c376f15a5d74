// A device image while it is being built.
#pragma once

#include <llvm/IR/Module.h>

#include <memory>
#include <string>
#include <vector>

namespace postlink::passes {

// The numbers are DPC++'s.
enum class CodeKind : uint8_t { Scalar = 0, Esimd = 1, Mixed = 2 };

struct Image {
  // Set if the module has left the context that it was read into.
  std::shared_ptr<llvm::LLVMContext> ownContext;
  std::unique_ptr<llvm::Module> module;
  // By name, because passes delete and replace functions.
  std::vector<std::string> entryPointNames;
  CodeKind kind = CodeKind::Scalar;
  // Set by the first clean-up if an entry point is a virtual function.
  bool definesVirtualFunctions = false;
  // Specialization constants were replaced by their defaults.
  bool hasDefaultValues = false;

  // Those that are still there.
  llvm::SmallVector<llvm::Function *, 4> entryPoints() const {
    llvm::SmallVector<llvm::Function *, 4> functions;
    for (const std::string &name : entryPointNames)
      if (llvm::Function *function = module->getFunction(name))
        functions.push_back(function);
    return functions;
  }
};

} // namespace postlink::passes
