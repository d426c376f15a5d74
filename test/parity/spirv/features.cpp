// One kernel for each family of SYCL features that the SPIR-V writer accepts. Compiled, never run.
#include <sycl/sycl.hpp>

#include <cassert>
#include <complex>

namespace experimental = sycl::ext::oneapi::experimental;
using sycl::access::address_space;

struct Particle {
  sycl::float3 position;
  double mass;
  Particle *next;
  char tag[5];
};

constexpr sycl::specialization_id<int> tripCount{7};
constexpr sycl::specialization_id<bool> isEnabled{true};
struct Weights {
  float scale;
  long offsets[2];
};
constexpr sycl::specialization_id<Weights> weights{Weights{1.5F, {2, 3}}};
experimental::device_global<int> counter;
experimental::device_global<float[4],
                            decltype(experimental::properties(experimental::device_image_scope))>
    coefficients;
constexpr short lookupTable[] = {3, 1, 4, 1, 5, 9, 2, 6};

template <class T> void submitAtomics(sycl::queue &queue, T *data) {
  queue.parallel_for(64, [=](sycl::id<1> index) {
    sycl::atomic_ref<T, sycl::memory_order::relaxed, sycl::memory_scope::device> value(*data);
    T expected = value.fetch_add(data[index]) + value.fetch_min(2) + value.fetch_max(3);
    value.compare_exchange_strong(expected, value.exchange(value.load()));
    value.store(expected);
    sycl::atomic_fence(sycl::memory_order::acq_rel, sycl::memory_scope::work_group);
  });
}

template <class T> void submitGroupAlgorithms(sycl::queue &queue, T *data) {
  queue.submit([&](sycl::handler &handler) {
    sycl::local_accessor<T> tile(16, handler);
    handler.parallel_for(sycl::nd_range<1>(64, 16), [=](sycl::nd_item<1> item) {
      auto group = item.get_group();
      auto subGroup = item.get_sub_group();
      auto global =
          sycl::address_space_cast<address_space::global_space, sycl::access::decorated::yes>(data);
      item.async_work_group_copy(tile.template get_multi_ptr<sycl::access::decorated::yes>(),
                                 global, 16)
          .wait();
      T value = sycl::reduce_over_group(group, tile[item.get_local_id(0)], sycl::plus<>());
      value += sycl::inclusive_scan_over_group(subGroup, value, sycl::maximum<>());
      value += sycl::exclusive_scan_over_group(group, value, sycl::multiplies<>());
      value += sycl::group_broadcast(group, value) + sycl::select_from_group(subGroup, value, 1);
      value += sycl::shift_group_left(subGroup, value) + sycl::shift_group_right(subGroup, value);
      value += sycl::permute_group_by_xor(subGroup, value, 2);
      value += sycl::any_of_group(group, value > 0) + sycl::all_of_group(subGroup, value > 1);
      value += sycl::ext::oneapi::group_ballot(subGroup, value > 2).count();
      sycl::group_barrier(group);
      data[item.get_global_id(0)] = value;
    });
  });
}

template <class T> void submitMath(sycl::queue &queue, T *data, int *integers) {
  queue.parallel_for(sycl::range<3>(2, 3, 4), [=](sycl::item<3> item) {
    T value = data[item.get_linear_id()];
    int exponent = 0;
    value = sycl::frexp(value, sycl::private_ptr<int>(&exponent)) + sycl::sqrt(value);
    value = sycl::fma(value, sycl::exp(value), sycl::fmax(value, sycl::pown(value, exponent)));
    auto vector = sycl::vec<T, 4>(value, data[1], data[2], data[3]);
    vector.load(1, sycl::global_ptr<T>(data));
    *integers = sycl::isnan(value) + sycl::signbit(value) + sycl::any(sycl::isinf(vector)) +
                vector.template convert<int, sycl::rounding_mode::rte>()[*integers];
    *data = sycl::dot(vector, vector + value) / sycl::length(vector);
  });
}

void submitAll(sycl::queue &queue, int *integers, float *floats, double *doubles, long *longs,
               sycl::half *halves, Particle *particles, size_t count) {
  submitAtomics(queue, integers);
  submitAtomics(queue, longs);
  submitAtomics(queue, floats);
  submitGroupAlgorithms(queue, integers);
  submitGroupAlgorithms(queue, floats);
  submitMath(queue, floats, integers);
  submitMath(queue, doubles, integers);
  submitMath(queue, halves, integers);
  queue.parallel_for(count, sycl::reduction(floats, sycl::plus<>()),
                     [=](sycl::id<1> index, auto &sum) { sum += floats[index + 1]; });
  queue.submit([&](sycl::handler &handler) {
    handler.single_task([=](sycl::kernel_handler kernel) {
      const auto constants = kernel.get_specialization_constant<weights>();
      if (kernel.get_specialization_constant<isEnabled>())
        for (int step = 0; step < kernel.get_specialization_constant<tripCount>(); ++step)
          floats[step] = constants.scale * constants.offsets[step & 1];
    });
  });
  queue.single_task([=] { counter.get() += coefficients[*integers] + lookupTable[integers[1]]; });
  queue.single_task([=] { experimental::printf("%d %f\n", *integers, *doubles); });
  queue.single_task([=] { assert(*integers > 0); });
  queue.single_task([=] {
    Particle copy{};
    for (Particle *particle = particles; particle != nullptr; particle = particle->next)
      if (particle->mass > copy.mass)
        copy = *particle;
    particles[1] = copy;
    std::memset(integers, *integers, count);
    std::copy(longs + 1, longs + count, longs);
  });
  queue.single_task([=] {
    auto value = std::complex<float>(floats[0], floats[1]);
    floats[2] = std::abs(std::exp(value) * value) + std::sin(floats[3]);
    floats[3] = sycl::ext::oneapi::bfloat16(floats[4]) * sycl::ext::oneapi::bfloat16(floats[5]);
    const auto bits = static_cast<unsigned>(*integers);
    *integers = (bits << 5 | bits >> 27) + __builtin_bswap32(bits) + sycl::popcount(bits) +
                sycl::clz(bits) + sycl::mul_hi(bits, bits) + std::abs(integers[1]);
  });
  queue.submit([&](sycl::handler &handler) {
    sycl::stream out(1024, 256, handler);
    handler.single_task([=] { out << *integers << ' ' << *floats << sycl::endl; });
  });
  queue.submit([&](sycl::handler &handler) {
    handler.parallel_for_work_group(sycl::range<1>(4), sycl::range<1>(8),
                                    [=](sycl::group<1> group) {
                                      int shared[8];
                                      group.parallel_for_work_item([&](sycl::h_item<1> item) {
                                        shared[item.get_local_id(0)] = 1;
                                      });
                                      integers[group.get_group_id(0)] = shared[*integers];
                                    });
  });
  queue.parallel_for(sycl::nd_range<2>({8, 16}, {2, 16}),
                     [=](sycl::nd_item<2> item)
                         [[sycl::reqd_work_group_size(2, 16), sycl::reqd_sub_group_size(16)]] {
                           auto &tile =
                               *sycl::ext::oneapi::group_local_memory<float[32]>(item.get_group());
#pragma unroll 4
                           for (size_t step = 0; step < count; ++step)
                             tile[item.get_local_linear_id()] += floats[step];
                         });
}
