// Writes past its allocation when it is given an argument. Link it with dae_ext.cpp.
#include <cstdio>
#include <sycl/sycl.hpp>
SYCL_EXTERNAL int pick(int used, int ignored, const int *ignored_ptr);
int main(int count, char **) {
  sycl::queue q;
  int *out = sycl::malloc_shared<int>(1, q);
  q.single_task([=] { out[count - 1] = pick(3, count, out); }).wait();
  std::printf("%d\n", *out);
  sycl::free(out, q);
}
