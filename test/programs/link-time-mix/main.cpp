// What link-time optimization must not disturb: a barrier in another object, scratch memory behind
// a dead argument, library calls, an assertion and a variable that only the host writes.
#include <cassert>
#include <cmath>
#include <cstdio>
#include <sycl/ext/intel/math.hpp>
#include <sycl/sycl.hpp>
namespace ex = sycl::ext::oneapi::experimental;

SYCL_EXTERNAL int scale(int value, int ignored, const int *alsoIgnored);
SYCL_EXTERNAL int rotate(sycl::nd_item<1> item, int *tile, int value);
SYCL_EXTERNAL float widen(float value);
static ex::device_global<int, decltype(ex::properties{ex::device_image_scope})> offset;

int main() {
  constexpr int size = 8;
  sycl::queue q;
  int *out = sycl::malloc_shared<int>(size, q);
  float *real = sycl::malloc_shared<float>(2, q);
  int idle = 5, hundred = 100;
  real[0] = real[1] = 2;
  q.copy(&hundred, offset).wait();

  q.submit([&](sycl::handler &h) {
     h.parallel_for(sycl::nd_range<1>(size, size),
                    ex::properties{ex::work_group_scratch_size(size * sizeof(int))},
                    [idle, out](sycl::nd_item<1> item) {
                      int self = item.get_global_id(0);
                      auto *tile = static_cast<int *>(ex::get_work_group_scratch_memory());
                      out[self] = rotate(item, tile, scale(self, idle, out)) + offset;
                    });
   }).wait();
  q.single_task([=] {
     assert(real[0] > 0);
     real[0] = widen(std::tgamma(real[0] + 2));
     real[1] = sycl::ext::intel::math::ha::sin(real[1]);
   }).wait();

  bool ok = std::fabs(real[0] - 6) < 1e-4f && std::fabs(real[1] - 0.909297f) < 1e-4f;
  for (int i = 0; i < size; ++i)
    ok = ok && out[i] == 3 * ((i + 1) % size) + 100;
  std::printf("first=%d gamma=%.4f sin=%.4f\n", out[0], real[0], real[1]);
  sycl::free(out, q);
  sycl::free(real, q);
  return !ok;
}
