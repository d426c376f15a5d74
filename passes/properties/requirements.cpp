#include "passes/properties/requirements.h"

#include "passes/sycl_ir.h"

#include <set>

using namespace llvm;

namespace postlink::passes {

Requirements addRequirements(const Image &image, const Options &options, PropertyTable &table) {
  Requirements needs;
  std::set<uint32_t> fixedTargets;
  StringRef matrices;
  StringRef matrixProducts;
  SmallVector<uint64_t, 4> workGroupSize;
  std::optional<uint32_t> dimensions;

  for (const Function &function : *image.module) {
    if (!function.hasMetadata())
      continue;
    // Negative aspects only steer the split.
    for (const Aspect &aspect : usedAspects(function))
      if (static_cast<int32_t>(aspect.value) >= 0)
        needs.aspects.emplace(aspect.value, aspect.name);
    for (uint64_t target : integersOf(function, metadata::fixedTargets))
      fixedTargets.insert(target);
    if (StringRef text = stringAt(function.getMetadata(metadata::jointMatrix), 0); !text.empty())
      matrices = text;
    if (StringRef text = stringAt(function.getMetadata(metadata::jointMatrixMad), 0); !text.empty())
      matrixProducts = text;
    if (workGroupSize.empty()) {
      if (auto count = integersOf(function, metadata::workGroupDimensions); !count.empty())
        dimensions = count.front();
      workGroupSize = integersOf(function, metadata::workGroupSize);
    }
  }
  for (const Function *function : image.entryPoints())
    if (auto size = integersOf(*function, metadata::subGroupSize);
        !size.empty() && !needs.subGroupSize)
      needs.subGroupSize = size.front();

  constexpr StringLiteral set = "SYCL/device requirements";
  table.add(set, "aspects",
            Bits::ofList<uint32_t>(to_vector_of<uint32_t>(make_first_range(needs.aspects))));
  if (!fixedTargets.empty())
    table.add(set, "fixed_target", Bits::ofList<uint32_t>(to_vector(fixedTargets)));
  if (!matrices.empty())
    table.add(set, "joint_matrix", Bits::of(matrices));
  if (!matrixProducts.empty())
    table.add(set, "joint_matrix_mad", Bits::of(matrixProducts));
  if (needs.subGroupSize)
    table.add(set, "reqd_sub_group_size", *needs.subGroupSize);
  // Unsplit kernels may each ask for another size.
  if (!workGroupSize.empty() && options.split != SplitMode::None)
    table.add(set, "reqd_work_group_size_uint64_t", Bits::ofList<uint64_t>(workGroupSize));
  if (dimensions)
    table.add(set, "work_group_num_dim", *dimensions);
  return needs;
}

} // namespace postlink::passes
