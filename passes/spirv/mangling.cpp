#include "passes/spirv/mangling.h"

#include "passes/spirv/unsupported.h"

#include <llvm/ADT/StringSwitch.h>
#include <llvm/Demangle/ItaniumDemangle.h>
#include <llvm/IR/TypedPointerType.h>
#include <llvm/Support/Allocator.h>

using namespace llvm;

namespace postlink::passes::spirv {
namespace {

namespace demangle = itanium_demangle;
using demangle::Node;

// The interface that the demangler requires of its allocator.
class NodeAllocator {
public:
  void reset() { allocator_.Reset(); }
  template <class T, class... Arguments> T *makeNode(Arguments &&...arguments) {
    return new (allocator_.Allocate<T>()) T(std::forward<Arguments>(arguments)...);
  }
  void *allocateNodeArray(size_t size) {
    return static_cast<void *>(allocator_.Allocate<Node *>(size));
  }

private:
  BumpPtrAllocator allocator_;
};

StringRef getTypeName(const Node *node) {
  if (node == nullptr || node->getKind() != Node::KNameType)
    return {};
  return static_cast<const demangle::NameType *>(node)->getName();
}

Type *convertScalar(const Node *node, LLVMContext &context) {
  if (node->getKind() == Node::KBinaryFPType) {
    StringRef width;
    static_cast<const demangle::BinaryFPType *>(node)->match(
        [&](const Node *dimension) { width = getTypeName(dimension); });
    if (width != "16")
      decline("parameter of type _Float" + width);
    return Type::getHalfTy(context);
  }
  StringRef name = getTypeName(node);
  if (name == "ocl_event")
    return TargetExtType::get(context, "opencl.event_t");
  if (name.starts_with("ocl_") || name.starts_with("opencl.") || name.starts_with("__spirv_") ||
      name == "ndrange_t")
    decline("parameter of type " + name);
  if (!name.consume_front("unsigned "))
    name.consume_front("signed ");
  return StringSwitch<Type *>(name)
      .Cases("void", "char", Type::getInt8Ty(context))
      .Case("short", Type::getInt16Ty(context))
      .Case("int", Type::getInt32Ty(context))
      .Cases("long", "long long", Type::getInt64Ty(context))
      .Case("half", Type::getHalfTy(context))
      .Case("float", Type::getFloatTy(context))
      .Case("double", Type::getDoubleTy(context))
      .Default(nullptr);
}

// Null if `node` is not a pointer, or if its pointee is a class.
TypedPointerType *convertPointer(const Node *node, LLVMContext &context) {
  if (node->getKind() != Node::KPointerType) {
    if (convertScalar(node, context) != nullptr || node->getKind() == Node::KVendorExtQualType)
      decline("pointer parameter that is not mangled as a pointer");
    return nullptr;
  }
  node = static_cast<const demangle::PointerType *>(node)->getPointee();
  unsigned addressSpace = 0;
  if (node->getKind() == Node::KVendorExtQualType) {
    const auto *qualified = static_cast<const demangle::VendorExtQualType *>(node);
    StringRef qualifier = qualified->getExt();
    if (!qualifier.consume_front("AS") || qualifier.getAsInteger(10, addressSpace))
      decline("type qualifier '" + qualifier + "'");
    node = qualified->getTy();
  }
  if (node->getKind() == Node::KQualType)
    node = static_cast<const demangle::QualType *>(node)->getChild();

  Type *pointee = nullptr;
  if (node->getKind() == Node::KVectorType) {
    const auto *vector = static_cast<const demangle::VectorType *>(node);
    Type *element = convertScalar(vector->getBaseType(), context);
    unsigned length = 0;
    if (element == nullptr || getTypeName(vector->getDimension()).getAsInteger(10, length) ||
        length == 0)
      decline("pointer to a vector with an unknown element type or length");
    pointee = FixedVectorType::get(element, length);
  } else if (node->getKind() == Node::KPointerType) {
    pointee = convertPointer(node, context);
  } else if (node->getKind() == Node::KVendorExtQualType || node->getKind() == Node::KQualType) {
    decline("pointee with repeated qualifiers");
  } else {
    pointee = convertScalar(node, context);
  }
  return pointee != nullptr ? TypedPointerType::get(pointee, addressSpace) : nullptr;
}

} // namespace

StringRef getUnqualifiedName(StringRef name) {
  StringRef rest = name;
  size_t length = 0;
  if (!rest.consume_front("_Z") || rest.consumeInteger(10, length))
    return name;
  return rest.take_front(length);
}

SmallVector<Type *, 8> demanglePointees(const Function &declaration) {
  StringRef name = declaration.getName();
  if (!name.starts_with("_Z"))
    return {};
  demangle::ManglingParser<NodeAllocator> parser(name.begin(), name.end());
  const Node *root = parser.parse();
  if (root == nullptr || root->getKind() != Node::KFunctionEncoding)
    return {};
  demangle::NodeArray parameters =
      static_cast<const demangle::FunctionEncoding *>(root)->getParams();

  size_t firstIndex = declaration.hasParamAttribute(0, Attribute::StructRet) ? 1 : 0;
  if (firstIndex + parameters.size() != declaration.arg_size() + (declaration.isVarArg() ? 1 : 0))
    return {};
  SmallVector<Type *, 8> pointees(declaration.arg_size());
  for (size_t index = firstIndex; index < pointees.size(); ++index) {
    if (!declaration.getArg(index)->getType()->isPointerTy())
      continue;
    TypedPointerType *pointer =
        convertPointer(parameters[index - firstIndex], declaration.getContext());
    if (pointer == nullptr)
      return {};
    pointees[index] = pointer->getElementType();
  }
  return pointees;
}

} // namespace postlink::passes::spirv
