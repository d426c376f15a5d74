// An AOT compiler takes a whole image on one thread, so an edit of one kernel recompiles all the
// others of its file. This divides an image's kernels into small groups, each an image by itself.
//
// The groups are the leaves of a binary trie over the hashes of the kernels' names. A node is split
// while it has more than the maximum number of kernels. With a maximum of 2:
//
//   a=000  b=011  c=101            {a, b} {c}
//   a=000  b=011  c=101  d=010     {a} {b, d} {c}
//
// So a kernel that is added or removed changes at most two groups, and one that is edited only its
// own. A large kernel is a group by itself, since its cost hides the fixed cost of an image.
#pragma once

#include "passes/summarize/summary.h"

#include <llvm/ADT/ArrayRef.h>

namespace postlink::passes {

constexpr uint64_t minLargeKernelInstructions = 2000;

// Each group lists indices into `kernels`, in ascending order. Membership and the order of the
// groups depend only on the kernels' names and on which of them are large.
std::vector<std::vector<uint32_t>> groupKernels(llvm::ArrayRef<const Symbol *> kernels,
                                                uint32_t maxGroupSize);

} // namespace postlink::passes
