#include "passes/esimd/plain_intrinsics.h"

#include "passes/esimd/queries.h"

using namespace llvm;

namespace postlink::passes::esimd {
namespace {

struct Site {
  IRBuilder<> &builder;
  CallInst &call;
  MaybeAlign alignment;
  unsigned space; // of addresses that come as integers

  Value *argument(unsigned index) const { return call.getArgOperand(index); }
  Value *predicate(unsigned index) const { return emitPredicate(builder, argument(index)); }
  Value *address(unsigned index) const {
    Type *type = argument(index)->getType();
    if (type->isPointerTy())
      return argument(index);
    return builder.CreateIntToPtr(argument(index), type->getWithNewType(builder.getPtrTy(space)));
  }
};

unsigned lanesOf(Type *type) { return cast<FixedVectorType>(type)->getNumElements(); }

Value *load(const Site &site) {
  return site.builder.CreateAlignedLoad(site.call.getType(), site.address(0), site.alignment,
                                        site.call.getName());
}

Value *store(const Site &site) {
  return site.builder.CreateAlignedStore(site.argument(1), site.address(0), site.alignment);
}

Value *gather(const Site &site) {
  Value *predicate = site.predicate(1);
  return site.builder.CreateMaskedGather(site.call.getType(), site.address(0),
                                         site.alignment.valueOrOne(), predicate, site.argument(2));
}

Value *scatter(const Site &site) {
  Value *predicate = site.predicate(2);
  return site.builder.CreateMaskedScatter(site.argument(0), site.address(1),
                                          site.alignment.valueOrOne(), predicate);
}

Value *packMask(const Site &site) {
  IRBuilder<> &builder = site.builder;
  Type *bits = builder.getIntNTy(lanesOf(site.argument(0)->getType()));
  Value *packed = builder.CreateZExtOrTrunc(builder.CreateBitCast(site.predicate(0), bits),
                                            site.call.getType());
  packed->setName(site.call.getName());
  return packed;
}

Value *unpackMask(const Site &site) {
  IRBuilder<> &builder = site.builder;
  Type *mask = site.call.getType();
  Value *bits = builder.CreateZExtOrTrunc(site.argument(0), builder.getIntNTy(lanesOf(mask)));
  Value *unpacked =
      builder.CreateZExt(builder.CreateBitCast(bits, mask->getWithNewBitWidth(1)), mask);
  unpacked->takeName(&site.call);
  return unpacked;
}

Value *multiplyAdd(const Site &site) {
  return site.builder.CreateIntrinsic(Intrinsic::fma, {site.call.getType()},
                                      {site.argument(0), site.argument(1), site.argument(2)});
}

struct Row {
  StringRef name;
  // The result, then the arguments: - nothing, p a pointer, i an integer, v a vector,
  // m a vector of integers, f one of floats, = the result's type.
  StringRef form;
  Value *(*emit)(const Site &);
  bool isAligned = false; // by template argument 2
  unsigned space = genericSpace;
};

constexpr Row plainRows[] = {
    {"vload", "vp", load},
    {"vstore", "-pv", store},
    {"svm_block_ld", "vp", load, true},
    {"svm_block_st", "-pv", store, true},
    {"slm_block_ld", "vi", load, true, localSpace},
    {"slm_block_st", "-iv", store, true, localSpace},
    {"gather_ld", "vmm=", gather, true},
    {"scatter_st", "-vmm", scatter, true},
    {"slm_gather_ld", "vmm=", gather, true, localSpace},
    {"slm_scatter_st", "-vmm", scatter, true, localSpace},
    {"pack_mask", "im", packMask},
    {"unpack_mask", "mi", unpackMask},
    {"fmadd", "f===", multiplyAdd},
};

const Row *findRow(StringRef name) {
  const Row *row = find_if(plainRows, [&](const Row &candidate) { return candidate.name == name; });
  return row != std::end(plainRows) ? row : nullptr;
}

bool fits(char letter, Type *type, Type *result) {
  bool isVector = isa<FixedVectorType>(type);
  switch (letter) {
  case '-':
    return type->isVoidTy();
  case 'p':
    return type->isPointerTy();
  case 'i':
    return type->isIntegerTy();
  case 'v':
    return isVector;
  case 'm':
    return isVector && type->isIntOrIntVectorTy();
  case 'f':
    return isVector && type->isFPOrFPVectorTy();
  default:
    return type == result;
  }
}

bool hasForm(const CallInst &call, StringRef form) {
  ArrayRef<Type *> types = call.getFunctionType()->subtypes();
  if (types.size() != form.size())
    return false;
  SmallVector<unsigned, 4> lanes;
  for (auto [letter, type] : zip(form, types)) {
    if (!fits(letter, type, call.getType()))
      return false;
    if (type->isVectorTy())
      lanes.push_back(lanesOf(type));
  }
  return all_equal(lanes);
}

} // namespace

bool isPlainIntrinsic(StringRef name) { return findRow(name) != nullptr; }

Value *emitPlainIntrinsic(CallInst &call, StringRef name, const TemplateArguments &constants) {
  const Row *row = findRow(name);
  if (row == nullptr || !hasForm(call, row->form))
    return nullptr;
  int64_t alignment = row->isAligned ? constants.at(2).value_or(-1) : 0;
  if (alignment != 0 && (!isUInt<32>(alignment) || !isPowerOf2_64(alignment)))
    return nullptr;
  IRBuilder<> builder(&call);
  return row->emit({builder, call, MaybeAlign(alignment), row->space});
}

Value *emitPredicate(IRBuilder<> &builder, Value *mask) {
  return builder.CreateICmpNE(mask, Constant::getNullValue(mask->getType()));
}

} // namespace postlink::passes::esimd
