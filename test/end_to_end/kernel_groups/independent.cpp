// What kernels may share although they are in several images.
#include <sycl/sycl.hpp>

#include <cassert>
#include <cstdio>
#include <utility>

sycl::ext::oneapi::experimental::device_global<int> total;
inline constexpr sycl::specialization_id<int> factor(1);
static constexpr int weights[] = {1, 2, 3, 5, 8, 13, 21};

#ifndef EDITED_INDEX
#define EDITED_INDEX -1
#endif

template <int Index> class Step;

SYCL_EXTERNAL int getWeight(int index) { return weights[index % 7]; }

template <int Index> void runStep(sycl::queue &queue, int *sum) {
  queue
      .submit([&](sycl::handler &group) {
        group.set_specialization_constant<factor>(10);
        group.parallel_for<Step<Index>>(
            sycl::nd_range<1>(1, 1), [=](sycl::nd_item<1> item, sycl::kernel_handler kernel) {
              int &local = *sycl::ext::oneapi::group_local_memory<int>(item.get_group());
              local = getWeight(*sum + Index) * kernel.get_specialization_constant<factor>();
              assert(local > 0);
              *sum = total += local + (Index == EDITED_INDEX ? 1000 : 0);
            });
      })
      .wait();
}

// Defined by select_bundle.cpp, if that is linked.
extern "C" [[gnu::weak]] void printBundleSize();

int main() {
  sycl::queue queue;
  int *sum = sycl::malloc_shared<int>(1, queue);
  *sum = 0;
  [&]<int... Indices>(std::integer_sequence<int, Indices...>) {
    (runStep<Indices>(queue, sum), ...);
  }(std::make_integer_sequence<int, 14>());
  std::printf("sum %d\n", *sum);
  if (printBundleSize != nullptr)
    printBundleSize();
}
