#include "passes/decorate/kernel_attributes.h"

#include "passes/decorate/table.h"
#include "passes/sycl_ir.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/Constants.h>

using namespace llvm;

namespace postlink::passes {
namespace {

std::optional<int64_t> numberOf(const Function &kernel, StringRef name) {
  return numberIn<int64_t>(kernel.getFnAttribute(name));
}

bool attach(Function &kernel, StringRef kind, ArrayRef<Metadata *> operands) {
  if (kernel.hasMetadata(kind))
    return false;
  kernel.setMetadata(kind, MDNode::get(kernel.getContext(), operands));
  return true;
}

bool attachNumber(Function &kernel, StringRef kind, uint32_t value) {
  return attach(kernel, kind, integerNode(kernel.getContext(), value));
}

bool lowerExtents(Function &kernel, StringRef name, StringRef kind, IntegerType *sizeType) {
  constexpr size_t dimensions = 3;
  SmallVector<Metadata *, dimensions> extents;
  for (StringRef text : split(kernel.getFnAttribute(name).getValueAsString(), ',')) {
    uint64_t extent = 0;
    if (!to_integer(text, extent, 10) || extents.size() == dimensions)
      return false;
    // SYCL's fastest dimension is its last, and the device's is its first.
    extents.insert(extents.begin(), ConstantAsMetadata::get(ConstantInt::get(sizeType, extent)));
  }
  if (extents.empty())
    return false;
  bool changed = extents.size() < dimensions &&
                 attachNumber(kernel, metadata::workGroupDimensions, extents.size());
  extents.resize(dimensions, ConstantAsMetadata::get(ConstantInt::get(sizeType, 1)));
  return attach(kernel, kind, extents) || changed;
}

bool lowerRegisterMode(Function &kernel) {
  std::optional<int64_t> mode = numberOf(kernel, attribute::registerAllocMode);
  constexpr std::array<int64_t, 3> sizeOfMode{0, 128, 256};
  if (const auto *size = find(sizeOfMode, numberOf(kernel, attribute::grfSize));
      size != sizeOfMode.end())
    mode = size - sizeOfMode.begin();
  return mode && !kernel.hasMetadata(metadata::esimd) &&
         attachNumber(kernel, "RegisterAllocMode", *mode);
}

bool lowerInterface(Function &kernel, StringRef name, StringRef protocol, StringRef option) {
  std::optional<int64_t> hasOption = numberOf(kernel, name);
  if (!hasOption)
    return false;
  SmallVector<Metadata *, 2> words{MDString::get(kernel.getContext(), protocol)};
  if (*hasOption != 0)
    words.push_back(MDString::get(kernel.getContext(), option));
  return attach(kernel, "ip_interface", words);
}

bool lowerPipelining(Function &kernel) {
  constexpr uint32_t initiationInterval = 5917;
  constexpr uint32_t pipelineEnable = 5919;
  std::optional<int64_t> interval = numberOf(kernel, "sycl-pipelined");
  if (!interval)
    return false;
  LLVMContext &context = kernel.getContext();
  DecorationNodes nodes{integerTuple(context, {pipelineEnable, *interval != 0 ? 1U : 0U})};
  if (*interval > 0)
    nodes.push_back(integerTuple(context, {initiationInterval, static_cast<uint32_t>(*interval)}));
  return attach(kernel, metadata::decorations, nodes);
}

bool lowerFloatControls(Function &kernel) {
  struct Control {
    int64_t bit;
    uint32_t mode;
    std::optional<uint32_t> onlyWidth;
  };
  // Four rounding modes, flushing of denormals, and their preservation for each width.
  constexpr std::array controls{Control{1, 4462},      Control{2, 5620},     Control{4, 5621},
                                Control{8, 4463},      Control{16, 4460},    Control{128, 4459, 16},
                                Control{64, 4459, 32}, Control{32, 4459, 64}};
  int64_t bits = numberOf(kernel, "sycl-floating-point-control").value_or(0);
  LLVMContext &context = kernel.getContext();
  bool changed = false;
  for (const Control &control : controls) {
    for (uint32_t width : {64, 32, 16}) {
      if ((bits & control.bit) == 0 || control.onlyWidth.value_or(width) != width)
        continue;
      NamedMDNode *modes = kernel.getParent()->getOrInsertNamedMetadata(metadata::executionModes);
      MDNode *mode =
          MDNode::get(context, {ConstantAsMetadata::get(&kernel),
                                integerNode(context, control.mode), integerNode(context, width)});
      if (!is_contained(modes->operands(), mode)) {
        modes->addOperand(mode);
        changed = true;
      }
    }
  }
  return changed;
}

} // namespace

bool lowerLaunchSizes(Function &kernel, const DataLayout &layout) {
  IntegerType *sizeType = layout.getIntPtrType(kernel.getContext());
  bool changed =
      lowerExtents(kernel, "sycl-max-work-group-size", metadata::maxWorkGroupSize, sizeType);
  changed |= lowerExtents(kernel, "sycl-work-group-size", metadata::workGroupSize, sizeType);
  changed |= lowerExtents(kernel, "sycl-work-group-size-hint", "work_group_size_hint", sizeType);
  if (std::optional<int64_t> size = numberOf(kernel, "sycl-max-linear-work-group-size"))
    changed |= attach(kernel, metadata::maxLinearWorkGroupSize,
                      ConstantAsMetadata::get(ConstantInt::get(sizeType, *size)));
  if (std::optional<int64_t> size = numberOf(kernel, "sycl-sub-group-size"))
    changed |= attachNumber(kernel, metadata::subGroupSize, *size);
  return changed;
}

bool lowerExecutionModes(Function &kernel) {
  bool changed = lowerRegisterMode(kernel);
  changed |= lowerFloatControls(kernel);
  changed |= lowerPipelining(kernel);
  changed |= lowerInterface(kernel, "sycl-register-map-interface", "csr", "wait_for_done_write");
  changed |= lowerInterface(kernel, "sycl-streaming-interface", "streaming", "stall_free_return");
  if (std::optional<int64_t> stalls = numberOf(kernel, "sycl-fpga-cluster"))
    changed |= attachNumber(kernel, *stalls != 0 ? "stall_enable" : "stall_free", 1);
  if (kernel.hasFnAttribute("sycl-single-task") &&
      kernel.getParent()->getTargetTriple().getArchName().ends_with("_fpga"))
    changed |= attachNumber(kernel, "max_global_work_dim", 0);
  return changed;
}

} // namespace postlink::passes
