// Builds modules from text for the unit tests of the passes.
#pragma once

#include "passes/image/image.h"
#include "passes/load/bitcode.h"
#include "passes/sycl_ir.h"

#include <llvm/IR/Verifier.h>

#include <gmock/gmock.h>

namespace postlink::passes {

class IrTest : public testing::Test {
protected:
  // Its kernels are its entry points. The triple is spir64 unless the text names another.
  Image parse(const std::string &text) {
    std::string whole = "target triple = \"spir64-unknown-unknown\"\n" + text;
    auto module = readFully(whole, context_);
    if (!module)
      throw std::invalid_argument(toString(module.takeError()));
    Image image{.module = std::move(*module)};
    for (const llvm::Function &function : *image.module)
      if (isKernel(function) && !function.isDeclaration())
        image.entryPointNames.push_back(function.getName().str());
    return image;
  }

  // Also checks that the module is valid.
  static std::string textOf(const Image &image) {
    EXPECT_FALSE(llvm::verifyModule(*image.module, &llvm::errs()));
    return writeText(*image.module);
  }

private:
  llvm::LLVMContext context_;
};

} // namespace postlink::passes
