// LLVM's scalar passes may produce what SPIR-V cannot express: a three-byte copy becomes an i24,
// and an idiom becomes an intrinsic that the translator has never heard of. They have no switch
// for that, so their result is checked against what the input already needed.
#pragma once

#include <llvm/ADT/DenseSet.h>
#include <llvm/IR/Module.h>

namespace postlink::passes {

class SpirvLimits {
public:
  explicit SpirvLimits(const llvm::Module &input);

  // Whether the function needs a type or an intrinsic beyond standard SPIR-V and the input.
  bool areExceededBy(const llvm::Function &function) const;
  // The runtime sets each specialization constant that is listed, and a driver rejects an unknown
  // one.
  bool keepsSpecConstants(const llvm::Module &output) const;

private:
  struct Extras {
    llvm::DenseSet<const llvm::Type *> types;
    llvm::DenseSet<llvm::Intrinsic::ID> intrinsics;

    void addFrom(const llvm::Function &function);
  };

  Extras allowed_;
  llvm::DenseSet<uint64_t> specConstants_;
};

} // namespace postlink::passes
