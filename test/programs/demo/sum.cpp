#include "steps.hpp"

void sum(sycl::queue &queue, const int *values, int count, int *total) {
  queue.single_task<class Sum>([=] {
    *total = 0;
    for (int i = 0; i < count; ++i)
      *total += values[i];
  });
}
