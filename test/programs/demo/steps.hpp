#pragma once

#include <sycl/sycl.hpp>

SYCL_EXTERNAL int square(int value);
void sum(sycl::queue &queue, const int *values, int count, int *total);
