#include "passes/plan/checks.h"

#include "passes/errors.h"

using namespace llvm;

namespace postlink::passes {

Error checkSupported(Trait traits) {
  auto has = [&](Trait trait) { return (traits & trait) != Trait::None; };
  if (has(Trait::OpenMpEntry))
    return make_error<RefusalError>(Refusal::OpenMp, "the device code uses OpenMP offload");
  if (has(Trait::UsesKernelAsValue))
    return make_error<RefusalError>(Refusal::KernelUsedAsValue, "Unexpected usage of SYCL kernel");
  return Error::success();
}

Error checkImageScopes(const Program &program, const DependencyGraph &graph,
                       ArrayRef<Group> groups) {
  // Each symbol goes from no group to one and then to many, so it is visited at most twice.
  constexpr uint32_t none = Program::absent;
  constexpr uint32_t many = none - 1;
  std::vector<uint32_t> reachedFrom(program.symbols.size(), none);
  SmallVector<uint32_t, 32> changed;
  auto reach = [&](uint32_t place, uint32_t group) {
    uint32_t &current = reachedFrom[place];
    if (current == group || current == many)
      return;
    current = current == none ? group : many;
    changed.push_back(place);
  };

  for (auto [number, group] : enumerate(groups))
    for (uint32_t place : group)
      reach(place, number);
  while (!changed.empty()) {
    uint32_t user = changed.pop_back_val();
    for (const DependencyGraph::Edge &edge : graph.mentions(user))
      reach(edge.target, reachedFrom[user]);
  }

  for (uint32_t place = 0; place < program.symbols.size(); ++place)
    if (reachedFrom[place] == many && program.at(place).has(Trait::ImageScope))
      return createStringError("device_global variable '" + program.at(place).name +
                               "' with property \"device_image_scope\" is used in more than one "
                               "device image.");
  return Error::success();
}

} // namespace postlink::passes
