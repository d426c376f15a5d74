// Sums the squares of 1 to 100 on the device, with kernels and a function from three files.
#include "steps.hpp"

#include <cstdio>

int main() {
  sycl::queue queue{sycl::cpu_selector_v, sycl::property::queue::in_order()};
  constexpr int count = 100;
  int *values = sycl::malloc_shared<int>(count + 1, queue);
  queue.parallel_for<class Fill>(count, [=](sycl::id<1> i) { values[i] = square(i[0] + 1); });
  sum(queue, values, count, values + count);
  queue.wait();
  std::printf("The squares of 1 to %d add up to %d.\n", count, values[count]);
  return values[count] == 338350 ? 0 : 1;
}
