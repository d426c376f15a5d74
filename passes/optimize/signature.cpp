#include "passes/optimize/signature.h"

#include "passes/sycl_ir.h"

#include <llvm/IR/Module.h>

using namespace llvm;

namespace postlink::passes {
namespace {

using Attachments = SmallVector<std::pair<unsigned, MDNode *>, 8>;

// The attachments that have one operand for each parameter.
Attachments parameterLists(const Function &function) {
  Attachments lists;
  function.getAllMetadata(lists);
  if (lists.empty())
    return lists;
  SmallVector<StringRef, 128> kinds;
  function.getContext().getMDKindNames(kinds);
  erase_if(lists, [&](const auto &list) {
    StringRef kind = kinds[list.first];
    return !kind.starts_with("kernel_arg_") && kind != metadata::parameterDecorations;
  });
  return lists;
}

template <class Element, class Range>
SmallVector<Element, 8> survivors(Range &&elements, const SmallBitVector &removed) {
  SmallVector<Element, 8> kept;
  for (auto &&[index, element] : enumerate(elements))
    if (index >= removed.size() || !removed[index])
      kept.push_back(element);
  return kept;
}

AttributeList survivingAttributes(LLVMContext &context, AttributeList attributes,
                                  const SmallBitVector &removed) {
  auto parameters = map_range(seq<unsigned>(removed.size()),
                              [&](unsigned index) { return attributes.getParamAttrs(index); });
  return AttributeList::get(context, attributes.getFnAttrs(), attributes.getRetAttrs(),
                            survivors<AttributeSet>(parameters, removed));
}

void redirect(CallInst &call, Function &callee, const SmallBitVector &removed) {
  SmallVector<OperandBundleDef, 1> bundles;
  call.getOperandBundlesAsDefs(bundles);
  CallInst *shorter = CallInst::Create(&callee, survivors<Value *>(call.args(), removed), bundles,
                                       "", call.getIterator());
  shorter->setCallingConv(call.getCallingConv());
  shorter->setTailCallKind(call.getTailCallKind());
  shorter->setAttributes(survivingAttributes(call.getContext(), call.getAttributes(), removed));
  shorter->copyMetadata(call);
  shorter->copyIRFlags(&call);
  shorter->takeName(&call);
  call.replaceAllUsesWith(shorter);
  call.eraseFromParent();
}

} // namespace

bool canChangeSignature(const Function &function) {
  if (function.isDeclaration() || function.isVarArg() || function.hasOptNone() ||
      function.hasFnAttribute(Attribute::Naked) || function.hasFnAttribute(Attribute::AllocSize) ||
      function.getAttributes().hasAttrSomewhere(Attribute::InAlloca) ||
      function.getAttributes().hasAttrSomewhere(Attribute::Preallocated))
    return false;
  if (function.hasAddressTaken(nullptr, /*IgnoreCallbackUses=*/false,
                               /*IgnoreAssumeLikeCalls=*/false,
                               /*IgnoreLLVMUsed=*/isKernel(function)))
    return false;
  auto isSpecialCall = [](const User *user) {
    const auto *call = dyn_cast<CallBase>(user);
    return call != nullptr && (!isa<CallInst>(call) || call->isMustTailCall());
  };
  return none_of(function.users(), isSpecialCall) &&
         none_of(function,
                 [](const BasicBlock &block) { return block.getTerminatingMustTailCall(); }) &&
         all_of(parameterLists(function), [&](const auto &list) {
           return list.second->getNumOperands() == function.arg_size();
         });
}

Function &moveToType(Function &function, FunctionType &type) {
  Function *moved = Function::Create(&type, function.getLinkage(), function.getAddressSpace());
  function.getParent()->getFunctionList().insert(function.getIterator(), moved);
  moved->copyAttributesFrom(&function);
  moved->copyMetadata(&function, 0);
  moved->setComdat(function.getComdat());
  moved->takeName(&function);
  moved->splice(moved->begin(), &function);
  return *moved;
}

void removeParameters(Function &function, const SmallBitVector &removed) {
  LLVMContext &context = function.getContext();
  auto *type = FunctionType::get(function.getReturnType(),
                                 survivors<Type *>(function.getFunctionType()->params(), removed),
                                 /*isVarArg=*/false);
  Function &shorter = moveToType(function, *type);
  shorter.setAttributes(survivingAttributes(context, function.getAttributes(), removed));
  for (auto [kind, list] : parameterLists(function))
    shorter.setMetadata(kind,
                        MDNode::get(context, survivors<Metadata *>(list->operands(), removed)));

  for (auto [before, after] : zip_equal(
           survivors<Argument *>(make_pointer_range(function.args()), removed), shorter.args())) {
    before->replaceAllUsesWith(&after);
    after.takeName(before);
  }
  for (CallInst *call : callsUsing(function))
    redirect(*call, shorter, removed);
  // What is left are the used lists and metadata, such as execution modes.
  function.replaceAllUsesWith(&shorter);
  function.eraseFromParent();
}

} // namespace postlink::passes
