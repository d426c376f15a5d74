#pragma once

#include <sycl/sycl.hpp>

#include <utility>

// More than fit into one group.
constexpr int kernelCount = 7;

template <int WorkGroupSize, int Index> class Kernel;

// Runs `body(index)` as a kernel of its own for each index, in order. Each `WorkGroupSize` gives
// the kernels another image, so one source file can hold several cases.
template <int WorkGroupSize, class Body> void runKernels(sycl::queue &queue, Body body) {
  auto runKernel = [&](auto index) {
    queue
        .parallel_for<Kernel<WorkGroupSize, decltype(index)::value>>(
            sycl::nd_range<1>(WorkGroupSize, WorkGroupSize),
            [=](sycl::nd_item<1> item) [[sycl::reqd_work_group_size(WorkGroupSize)]] {
              if (item.get_global_id(0) == 0)
                body(index);
            })
        .wait();
  };
  [&]<int... Indices>(std::integer_sequence<int, Indices...>) {
    (runKernel(std::integral_constant<int, Indices>()), ...);
  }(std::make_integer_sequence<int, kernelCount>());
}
