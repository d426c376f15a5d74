// Has no kernel, and selects the bundle of one kernel of another file.
#include <sycl/sycl.hpp>

#include <cstdio>

extern "C" void printBundleSize() {
  std::vector<sycl::kernel_id> ids = sycl::get_kernel_ids();
  auto bundle = sycl::get_kernel_bundle<sycl::bundle_state::executable>(sycl::queue().get_context(),
                                                                        {ids.front()});
  std::printf("the bundle has %zu of %zu kernels\n", bundle.get_kernel_ids().size(), ids.size());
}
