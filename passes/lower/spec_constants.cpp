#include "passes/lower/spec_constants.h"

#include "passes/lower/native_spec_constant.h"
#include "passes/sycl_ir.h"
#include "passes/targets.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/IR/IRBuilder.h>

using namespace llvm;

namespace postlink::passes {
namespace {

bool isSizedAlloca(const Function &function) {
  return function.getName().starts_with("llvm.sycl.alloca.");
}

bool isQuery(const Function &function) {
  return function.isDeclaration() &&
         (function.getName().starts_with("_Z37__sycl_getScalar2020SpecConstantValue") ||
          function.getName().starts_with("_Z40__sycl_getComposite2020SpecConstantValue") ||
          isSizedAlloca(function));
}

Constant *initializerBehind(Value *pointer) {
  auto *variable = dyn_cast<GlobalVariable>(pointer->stripPointerCasts());
  return variable != nullptr && variable->hasInitializer() ? variable->getInitializer() : nullptr;
}

// The only store to the slot that `load` reads, or null.
StoreInst *storeFeeding(LoadInst &load) {
  if (!isa<Instruction>(load.getPointerOperand()))
    return nullptr;
  return find_singleton<StoreInst>(load.getPointerOperand()->users(),
                                   [](User *user, bool) { return dyn_cast<StoreInst>(user); });
}

struct Query {
  CallInst *call = nullptr;
  StringRef name;
  Type *type = nullptr;
  Constant *defaultValue = nullptr;
  Value *buffer = nullptr;
  Value *resultSlot = nullptr;    // when the value is returned through memory
  StoreInst *nameStore = nullptr; // when unoptimized code passes the name through memory
};

Expected<Query> readQuery(Function &callee, CallInst &call) {
  auto malformed = [&](StringRef problem) {
    return createStringError("a specialization constant in '" + call.getFunction()->getName() +
                             "' " + problem);
  };
  unsigned first = callee.hasStructRetAttr() ? 1 : 0;
  if (call.arg_size() < first + (isSizedAlloca(callee) ? 5 : 3))
    return malformed("is read with too few arguments");

  Query query{.call = &call, .buffer = call.getArgOperand(first + 2)};
  Value *name = call.getArgOperand(first)->stripPointerCasts();
  if (auto *load = dyn_cast<LoadInst>(name)) {
    query.nameStore = storeFeeding(*load);
    if (query.nameStore != nullptr)
      name = query.nameStore->getValueOperand();
  }
  auto *text = dyn_cast_or_null<ConstantDataArray>(initializerBehind(name));
  if (text == nullptr || !text->isString())
    return malformed("has no constant name");
  query.name = text->getAsString();
  query.name.consume_back(StringRef("\0", 1));

  Constant *holder = initializerBehind(call.getArgOperand(first + 1));
  if (holder != nullptr && holder->getType()->isAggregateType())
    query.defaultValue = holder->getAggregateElement(0U);
  if (query.defaultValue == nullptr)
    return malformed("has no constant default value");

  query.type = isSizedAlloca(callee) ? query.defaultValue->getType() : call.getType();
  if (first == 1) {
    query.resultSlot = call.getArgOperand(0);
    query.type = callee.getParamStructRetType(0);
  }
  return query;
}

class Lowerer {
public:
  Lowerer(Module &module, SpecConstantLowering lowering) : module_(module), lowering_(lowering) {}

  Error lower(Function &callee, CallInst &call) {
    Expected<Query> query = readQuery(callee, call);
    if (!query)
      return query.takeError();
    Expected<Value *> value = valueOf(*query);
    if (!value)
      return value.takeError();

    if (isSizedAlloca(callee)) {
      // Emulation cannot size an alloca. The runtime refuses to launch such a kernel.
      Value *count = lowering_ == SpecConstantLowering::Emulated ? query->defaultValue : *value;
      auto *alignment = dyn_cast<ConstantInt>(call.getArgOperand(4));
      if (alignment == nullptr || !alignment->getValue().isPowerOf2())
        return createStringError("llvm.sycl.alloca has no valid alignment");
      *value =
          new AllocaInst(call.getArgOperand(3)->getType(), call.getType()->getPointerAddressSpace(),
                         count, Align(alignment->getZExtValue()), "alloca", call.getIterator());
    }
    if (query->resultSlot != nullptr)
      IRBuilder<>(&call).CreateStore(*value, query->resultSlot);
    else
      call.replaceAllUsesWith(*value);
    call.eraseFromParent();
    if (query->nameStore != nullptr)
      spentStores_.insert(query->nameStore);
    return Error::success();
  }

  void finish() {
    for (StoreInst *store : spentStores_)
      store->eraseFromParent();

    LLVMContext &context = module_.getContext();
    NamedMDNode *layouts = module_.getOrInsertNamedMetadata(metadata::specConstants);
    for (auto &[name, constant] : constants_) {
      SmallVector<Metadata *, 4> operands{MDString::get(context, name)};
      for (const SpecConstantSlot &slot : constant.slots)
        for (uint32_t field : {slot.id, slot.offset, slot.size})
          operands.push_back(integerNode(context, field));
      layouts->addOperand(MDNode::get(context, operands));
    }
    NamedMDNode *defaults = module_.getOrInsertNamedMetadata(metadata::specConstantDefaults);
    for (Constant *value : defaults_)
      defaults->addOperand(MDNode::get(context, ConstantAsMetadata::get(value)));
  }

private:
  struct Known {
    uint32_t start = 0; // the first id, or the offset in the buffer
    SmallVector<SpecConstantSlot, 2> slots;
  };

  Expected<Value *> valueOf(const Query &query) {
    switch (lowering_) {
    case SpecConstantLowering::Native:
      return nativeValue(query);
    case SpecConstantLowering::Emulated:
      return bufferValue(query);
    case SpecConstantLowering::Defaults:
      break;
    }
    if (query.type->isIntegerTy(1) && query.defaultValue->getType() != query.type)
      return new TruncInst(query.defaultValue, query.type, "bool", query.call->getIterator());
    return query.defaultValue;
  }

  Expected<Value *> nativeValue(const Query &query) {
    auto [known, isNew] = constants_.try_emplace(query.name, Known{nextId_, {}});
    auto built =
        buildNativeSpecConstant(*query.type, *query.defaultValue, known->second.start, *query.call);
    if (!built)
      return built.takeError();
    if (isNew) {
      nextId_ += built->idCount;
      known->second.slots = built->slots;
      defaults_.push_back(query.defaultValue);
    }
    return built->value;
  }

  uint32_t placeInBuffer(const Query &query) {
    if (auto *known = constants_.find(query.name); known != constants_.end())
      return known->second.start;

    const DataLayout &layout = module_.getDataLayout();
    auto gap =
        static_cast<uint32_t>(offsetToAlignment(bufferSize_, layout.getABITypeAlign(query.type)));
    if (gap != 0) {
      // The runtime adds up sizes, so the gap counts as the end of the constant before it.
      auto &previous = constants_.back().second.slots;
      previous.push_back({SpecConstantSlot::padding, previous.front().size, gap});
      defaults_.push_back(
          Constant::getNullValue(ArrayType::get(Type::getInt8Ty(module_.getContext()), gap)));
    }
    uint32_t offset = bufferSize_ + gap;
    auto size = static_cast<uint32_t>(layout.getTypeStoreSize(query.type));
    constants_[query.name] = {offset, {{nextId_++, 0, size}}};
    defaults_.push_back(query.defaultValue);
    bufferSize_ = offset + size;
    return offset;
  }

  Value *bufferValue(const Query &query) {
    BasicBlock::iterator position = query.call->getIterator();
    Type *byte = Type::getInt8Ty(module_.getContext());
    Value *offset = ConstantInt::get(Type::getInt32Ty(module_.getContext()), placeInBuffer(query));
    Value *address = GetElementPtrInst::Create(byte, query.buffer, offset, "gep", position);
    if (query.type->isIntegerTy(1))
      return new TruncInst(new LoadInst(byte, address, "load", position), query.type, "tobool",
                           position);
    // The cast does nothing, but DPC++ emits it and it reaches the SPIR-V.
    address = new BitCastInst(address, address->getType(), "bc", position);
    return new LoadInst(query.type, address, "load", position);
  }

  Module &module_;
  SpecConstantLowering lowering_;
  MapVector<StringRef, Known> constants_;
  SmallVector<Constant *, 4> defaults_;
  SmallSetVector<StoreInst *, 4> spentStores_;
  uint32_t nextId_ = 0;
  uint32_t bufferSize_ = 0;
};

} // namespace

bool usesSpecConstants(const Module &module) { return any_of(module, isQuery); }

Expected<bool> lowerSpecConstants(Module &module, SpecConstantLowering lowering) {
  bool skipsAllocas = lowering == SpecConstantLowering::Emulated && targetsSpir(module) &&
                      !module.getTargetTriple().isSPIRV();
  Lowerer lowerer(module, lowering);
  bool changed = false;
  // The order of the functions and of their use lists decides the numbering.
  for (Function &function : module) {
    if (!isQuery(function) || (skipsAllocas && isSizedAlloca(function)))
      continue;
    for (CallInst *call : callsUsing(function)) {
      if (Error error = lowerer.lower(function, *call))
        return error;
      changed = true;
    }
  }
  lowerer.finish();
  return changed;
}

} // namespace postlink::passes
