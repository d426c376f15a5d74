// Runs every kernel that the link has registered, so that a lost or stale one shows in the output.
#include <sycl/sycl.hpp>

#include <algorithm>
#include <array>
#include <cstdio>

int main() {
  // Chosen so that reassociation and the flushing of denormals change the results.
  constexpr std::array inputs{3.0F, 1.0F, 1e9F, 1e-30F, 1e-10F};
  sycl::queue queue;
  float *values = sycl::malloc_shared<float>(inputs.size(), queue);
  for (const sycl::kernel_id &id : sycl::get_kernel_ids()) {
    auto bundle =
        sycl::get_kernel_bundle<sycl::bundle_state::executable>(queue.get_context(), {id});
    std::copy(inputs.begin(), inputs.end(), values);
    queue.submit([&](sycl::handler &group) {
      group.set_arg(0, values);
      group.single_task(bundle.get_kernel(id));
    });
    queue.wait();
    std::printf("%s %g %g %g\n", id.get_name(), values[0], values[1], values[3]);
  }
}
