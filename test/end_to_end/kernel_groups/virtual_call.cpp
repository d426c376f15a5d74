#include "kernels.hpp"

#include <cstdio>

namespace experimental = sycl::ext::oneapi::experimental;

struct Adder {
  SYCL_EXT_ONEAPI_FUNCTION_PROPERTY(experimental::indirectly_callable)
  virtual int add(int value) { return value + 1; }
};

template <int Index> struct Call {
  Adder *adder;
  int *sum;
  void operator()() const {
    if (Index == 0)
      new (adder) Adder;
    *sum = Index == 0 ? 1 : adder->add(*sum);
  }
  auto get(experimental::properties_tag) const {
    return experimental::properties{experimental::assume_indirect_calls};
  }
};

int main() {
  sycl::queue queue;
  auto *adder = sycl::malloc_shared<Adder>(1, queue);
  int *sum = sycl::malloc_shared<int>(1, queue);
  [&]<int... Indices>(std::integer_sequence<int, Indices...>) {
    (queue.single_task(Call<Indices>{adder, sum}).wait(), ...);
  }(std::make_integer_sequence<int, kernelCount>());
  std::printf("virtual call %d\n", *sum);
}
