#include "passes/esimd/named_barriers.h"

#include "passes/esimd/queries.h"

#include <llvm/IR/Constants.h>

using namespace llvm;

namespace postlink::passes::esimd {
namespace {

Error assign(CallInst &call, bool followsOthers) {
  std::optional<uint32_t> count = constantArgument(call);
  if (!count)
    return createStringError("the number of named barriers in '" + call.getFunction()->getName() +
                             "' is not a constant");
  if (followsOthers ? !call.getType()->isIntegerTy() : !call.use_empty())
    return malformedCall(call);

  SmallVector<Function *, 2> kernels = kernelsReaching(*call.getFunction());
  uint64_t first = 0;
  if (followsOthers) {
    for (const Function *kernel : kernels)
      first = std::max(first, needOf(*kernel, namedBarrierCount));
    call.replaceAllUsesWith(ConstantInt::get(call.getType(), first));
  }
  for (Function *kernel : kernels)
    raiseNeed(*kernel, namedBarrierCount, first + *count);
  call.eraseFromParent();
  return Error::success();
}

} // namespace

Error assignNamedBarriers(Module &module) {
  for (CallInst *call : callsOfIntrinsic(module, "nbarrier_init"))
    if (Error error = assign(*call, /*followsOthers=*/false))
      return error;
  for (CallInst *call : callsOfIntrinsic(module, "named_barrier_allocate"))
    if (Error error = assign(*call, /*followsOthers=*/true))
      return error;
  return Error::success();
}

} // namespace postlink::passes::esimd
