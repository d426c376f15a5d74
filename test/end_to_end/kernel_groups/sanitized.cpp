#include "kernels.hpp"

#include <cstdio>

int main() {
  sycl::queue queue;
  int *values = sycl::malloc_shared<int>(kernelCount, queue);
  runKernels<1>(queue, [=](int index) { values[index] = index; });
  std::printf("last %d\n", values[kernelCount - 1]);
  sycl::free(values, queue);
}
