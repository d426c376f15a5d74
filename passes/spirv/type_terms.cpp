#include "passes/spirv/type_terms.h"

#include <llvm/IR/DerivedTypes.h>
#include <llvm/IR/TypedPointerType.h>

using namespace llvm;

namespace postlink::passes::spirv {

bool containsPointer(Type *type) {
  while (type->isArrayTy())
    type = type->getArrayElementType();
  return type->isPointerTy();
}

Term TypeTerms::addNode(Node node) {
  nodes_.push_back(node);
  return Term(nodes_.size() - 1);
}

Term TypeTerms::makePointer(Term pointee, unsigned addressSpace) {
  return addNode({Kind::Pointer, pointee, addressSpace});
}

Term TypeTerms::convert(Type *type, bool pointsToBytes) {
  if (type->isPointerTy())
    return makePointer(pointsToBytes ? instantiate(Type::getInt8Ty(context_))
                                     : addNode({Kind::Variable}),
                       type->getPointerAddressSpace());
  if (auto *pointer = dyn_cast<TypedPointerType>(type))
    return makePointer(convert(pointer->getElementType(), pointsToBytes),
                       pointer->getAddressSpace());
  if (containsPointer(type))
    return addNode({Kind::Array, convert(type->getArrayElementType(), pointsToBytes),
                    type->getArrayNumElements()});
  auto [leaf, isNew] = leaves_.try_emplace(type);
  if (isNew)
    leaf->second = addNode({.kind = Kind::Leaf, .type = type});
  return leaf->second;
}

Term TypeTerms::findRoot(Term term) {
  Term root = term;
  while (getNode(root).kind == Kind::Bound)
    root = getNode(root).element;
  while (term != root)
    term = std::exchange(getNode(term).element, root);
  return root;
}

// Fails if the variable occurs in the value, as it does in a linked list: T = T *.
bool TypeTerms::bindVariable(Term variable, Term value) {
  Term innermost = value;
  while (getNode(innermost).kind == Kind::Pointer || getNode(innermost).kind == Kind::Array)
    innermost = findRoot(getElement(innermost));
  if (innermost == variable)
    return false;
  getNode(variable) = {Kind::Bound, value};
  return true;
}

bool TypeTerms::unify(Term left, Term right) {
  left = findRoot(left);
  right = findRoot(right);
  if (left == right)
    return true;
  const Node &leftNode = getNode(left);
  const Node &rightNode = getNode(right);
  if (leftNode.kind == Kind::Variable)
    return bindVariable(left, right);
  if (rightNode.kind == Kind::Variable)
    return bindVariable(right, left);
  return leftNode.kind == rightNode.kind && leftNode.kind != Kind::Leaf &&
         leftNode.extent == rightNode.extent && unify(leftNode.element, rightNode.element);
}

Type *TypeTerms::resolve(Term term) {
  Node &node = getNode(findRoot(term));
  if (node.type != nullptr)
    return node.type;
  if (node.kind == Kind::Pointer)
    node.type = TypedPointerType::get(resolve(node.element), node.extent);
  else if (node.kind == Kind::Array)
    node.type = ArrayType::get(resolve(node.element), node.extent);
  else
    node.type = Type::getInt8Ty(context_);
  return node.type;
}

} // namespace postlink::passes::spirv
