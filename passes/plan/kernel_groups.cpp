#include "passes/plan/kernel_groups.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/xxhash.h>

#include <bit>

using namespace llvm;

namespace postlink::passes {
namespace {

struct HashedKernel {
  uint64_t hash;
  uint32_t index;

  auto operator<=>(const HashedKernel &) const = default;
};

// `node` is sorted, so its first and last hashes have the prefix that is common to all.
void addLeaves(ArrayRef<HashedKernel> node, uint32_t maxGroupSize,
               std::vector<std::vector<uint32_t>> &groups) {
  uint64_t branchBit = std::bit_floor(node.front().hash ^ node.back().hash);
  if (node.size() > maxGroupSize && branchBit != 0) {
    ArrayRef<HashedKernel> left =
        node.take_while([&](HashedKernel kernel) { return (kernel.hash & branchBit) == 0; });
    addLeaves(left, maxGroupSize, groups);
    addLeaves(node.drop_front(left.size()), maxGroupSize, groups);
    return;
  }
  std::vector<uint32_t> &group = groups.emplace_back();
  for (HashedKernel kernel : node)
    group.push_back(kernel.index);
  sort(group);
}

} // namespace

std::vector<std::vector<uint32_t>> groupKernels(ArrayRef<const Symbol *> kernels,
                                                uint32_t maxGroupSize) {
  std::vector<HashedKernel> large;
  std::vector<HashedKernel> small;
  for (auto [index, kernel] : enumerate(kernels))
    (kernel->size >= minLargeKernelInstructions ? large : small)
        .push_back({xxh3_64bits(kernel->name), static_cast<uint32_t>(index)});
  sort(large);
  sort(small);

  std::vector<std::vector<uint32_t>> groups;
  if (!large.empty())
    addLeaves(large, 1, groups);
  if (!small.empty())
    addLeaves(small, maxGroupSize, groups);
  return groups;
}

} // namespace postlink::passes
