// Types whose pointers have pointees, which may be unknown, and their unification.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/IR/Type.h>

#include <vector>

namespace postlink::passes::spirv {

// True for a pointer and for an array of them. A struct's members are not inferred.
bool containsPointer(llvm::Type *type);

// An index into TypeTerms.
enum class Term : uint32_t {};

class TypeTerms {
public:
  explicit TypeTerms(llvm::LLVMContext &context) : context_(context) {}

  // Each opaque pointer in `type` points to a new variable.
  Term instantiate(llvm::Type *type) { return convert(type, false); }
  // Each opaque pointer in `type` points to i8.
  Term instantiateWithBytes(llvm::Type *type) { return convert(type, true); }
  Term makePointer(Term pointee, unsigned addressSpace);

  // The pointee of a pointer, or the element of an array that contains pointers.
  Term getElement(Term term) { return getNode(findRoot(term)).element; }

  // Binds at most one variable, so a failure changes nothing.
  bool unify(Term left, Term right);
  // Like unify(pointer, makePointer(pointee, ...)), without the allocation.
  bool unifyPointee(Term pointer, Term pointee) { return unify(getElement(pointer), pointee); }

  // A type with typed pointers, in which unbound variables are i8. Ends unification.
  llvm::Type *resolve(Term term);

private:
  enum class Kind : uint8_t { Variable, Bound, Leaf, Pointer, Array };
  struct Node {
    Kind kind;
    // The pointee, the array's element, or the term that a variable is bound to.
    Term element{};
    // The address space or the array's length.
    uint64_t extent = 0;
    // A leaf's type, or the cached result of resolve.
    llvm::Type *type = nullptr;
  };

  Node &getNode(Term term) { return nodes_[static_cast<uint32_t>(term)]; }
  Term addNode(Node node);
  Term convert(llvm::Type *type, bool pointsToBytes);
  Term findRoot(Term term);
  bool bindVariable(Term variable, Term value);

  llvm::LLVMContext &context_;
  std::vector<Node> nodes_;
  llvm::DenseMap<llvm::Type *, Term> leaves_;
};

} // namespace postlink::passes::spirv
