#include "passes/esimd/register_globals.h"

#include "passes/esimd/genx.h"
#include "passes/esimd/queries.h"

#include <llvm/IR/InstIterator.h>

using namespace llvm;

namespace postlink::passes::esimd {
namespace {

struct Access {
  Value *address;
  Type *type;
  Value *stored; // null for a load
};

std::optional<Access> loadFrom(const Instruction &load, Value *address) {
  if (!address->getType()->isPointerTy() || !load.getType()->isVectorTy())
    return {};
  return Access{address, load.getType(), nullptr};
}

std::optional<Access> storeTo(const Instruction &store, Value *address, Value *value) {
  if (!address->getType()->isPointerTy() || !store.getType()->isVoidTy())
    return {};
  return Access{address, value->getType(), value};
}

std::optional<Access> unguardedAccess(const Instruction &instruction) {
  if (isa<StoreInst>(instruction))
    return storeTo(instruction, instruction.getOperand(1), instruction.getOperand(0));
  const auto *call = dyn_cast<CallInst>(&instruction);
  if (call == nullptr || call->getCalledFunction() == nullptr)
    return {};
  StringRef name = intrinsicName(*call->getCalledFunction());
  if (name == "vload" && call->arg_size() == 1)
    return loadFrom(*call, call->getArgOperand(0));
  if (name == "vstore" && call->arg_size() == 2)
    return storeTo(*call, call->getArgOperand(0), call->getArgOperand(1));
  return {};
}

std::optional<Access> guardedAccess(const Instruction &call) {
  if (callsGenx(call, "vload") && cast<CallInst>(call).arg_size() == 1)
    return loadFrom(call, call.getOperand(0));
  if (callsGenx(call, "vstore") && cast<CallInst>(call).arg_size() == 2)
    return storeTo(call, call.getOperand(1), call.getOperand(0));
  return {};
}

CallInst *emitGuarded(IRBuilder<> &builder, const Access &access, const Twine &name) {
  GenxCall call{.name = "vload",
                .result = access.type,
                .operands = {access.address},
                .typesInName = {access.type, access.address->getType()}};
  if (access.stored != nullptr) {
    call.name = "vstore";
    call.result = builder.getVoidTy();
    call.operands = {access.stored, access.address};
  }
  return emit(builder, call, name);
}

// Null if the access is as it should be.
Value *emitSettled(Instruction &instruction, Access access) {
  IRBuilder<> builder(&instruction);
  auto *variable = dyn_cast<GlobalVariable>(access.address->stripPointerCasts());
  if (variable == nullptr || !variable->hasAttribute(registerVariable)) {
    if (access.stored != nullptr)
      return builder.CreateStore(access.stored, access.address);
    return builder.CreateLoad(access.type, access.address, instruction.getName());
  }
  if (access.address->getType() == variable->getType())
    return nullptr;
  access.address = builder.CreateAddrSpaceCast(access.address, variable->getType());
  return emitGuarded(builder, access, instruction.getName());
}

void unwrap(GlobalVariable &variable, Type *vector) {
  Constant *value = variable.hasInitializer() ? variable.getInitializer() : nullptr;
  while (value != nullptr && value->getType() != vector)
    value = value->getAggregateElement(0U);
  auto *bare = new GlobalVariable(*variable.getParent(), vector, variable.isConstant(),
                                  variable.getLinkage(), value, "", nullptr,
                                  variable.getThreadLocalMode(), variable.getAddressSpace());
  bare->copyAttributesFrom(&variable);
  bare->copyMetadata(&variable, 0);
  bare->takeName(&variable);
  variable.replaceAllUsesWith(bare);
  variable.eraseFromParent();
}

} // namespace

RegisterTypes unwrapVectorGlobals(Module &module) {
  RegisterTypes types;
  for (GlobalVariable *variable : to_vector(make_pointer_range(module.globals()))) {
    Type *vector = vectorIn(variable->getValueType());
    if (vector == nullptr || vector == variable->getValueType())
      continue;
    if (variable->hasAttribute(registerVariable))
      types.insert(vector);
    if (!variable->use_empty())
      unwrap(*variable, vector);
  }
  return types;
}

bool mayAccessRegister(const Instruction &instruction, const RegisterTypes &types) {
  std::optional<Access> access = types.empty() ? std::nullopt : unguardedAccess(instruction);
  return access && types.contains(access->type);
}

Value &emitGuardedAccess(Instruction &access) {
  IRBuilder<> builder(&access);
  return *emitGuarded(builder, *unguardedAccess(access), access.getName() + ".esimd");
}

void settleVectorAccesses(Function &function) {
  SmallVector<Instruction *, 16> replaced;
  for (Instruction &instruction : instructions(function)) {
    std::optional<Access> access = guardedAccess(instruction);
    if (Value *settled = access ? emitSettled(instruction, *access) : nullptr) {
      instruction.replaceAllUsesWith(settled);
      replaced.push_back(&instruction);
    }
  }
  for (Instruction *instruction : replaced)
    instruction->eraseFromParent();
}

} // namespace postlink::passes::esimd
