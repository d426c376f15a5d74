// Each case gives a wrong sum, or does not link, if its kernels are in several images.
#include "kernels.hpp"

#include <cstdio>

namespace experimental = sycl::ext::oneapi::experimental;

using ImageScope = decltype(experimental::properties{experimental::device_image_scope});
static experimental::device_global<int, ImageScope> imageScoped;

struct [[__sycl_detail__::global_variable_allowed]] Counter {
  int value;
};
static Counter counter;

using Function = int (*)(int);
[[intel::device_indirectly_callable]] inline int addOne(int value) { return value + 1; }

int main() {
  sycl::queue queue;
  int *sum = sycl::malloc_shared<int>(1, queue);
  runKernels<1>(queue, [=](int) { *sum = ++imageScoped.get(); });
  std::printf("image scope %d\n", *sum);

  runKernels<2>(queue, [=](int) { *sum = ++counter.value; });
  std::printf("mutable variable %d\n", *sum);

  auto *function = sycl::malloc_shared<Function>(1, queue);
  runKernels<4>(queue, [=](int index) {
    if (index == 0)
      *function = addOne;
    *sum = index == 0 ? 1 : (*function)(*sum);
  });
  std::printf("indirect call %d\n", *sum);
}
