#include <sycl/sycl.hpp>

SYCL_EXTERNAL int scale(int value, int, const int *) { return 3 * value; }

SYCL_EXTERNAL int rotate(sycl::nd_item<1> item, int *tile, int value) {
  size_t self = item.get_local_id(0);
  tile[self] = value;
  sycl::group_barrier(item.get_group());
  return tile[(self + 1) % item.get_local_range(0)];
}

SYCL_EXTERNAL float widen(float value) { return static_cast<float>(value * 1.0000000001); }
