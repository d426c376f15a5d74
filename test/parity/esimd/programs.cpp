// Kernels as users write them: loops, tables, structs, gathers, reductions and local accessors.
#include <sycl/ext/intel/esimd.hpp>
#include <sycl/sycl.hpp>

using namespace sycl::ext::intel::esimd;

struct Particle {
  float position[4];
  int kind;
  sycl::half weight;
};

static constexpr int table[8] = {3, 1, 4, 1, 5, 9, 2, 6};

void submit(sycl::queue &queue, float *a, float *b, float *c, int *n, Particle *particles,
            int size) {
  sycl::nd_range<2> plane({8, 8}, {2, 2});
  queue.parallel_for<class Multiply>(plane, [=](sycl::nd_item<2> item) SYCL_ESIMD_KERNEL {
    int row = item.get_global_id(0), column = item.get_global_id(1) * 16;
    simd<float, 16> sum = 0;
    for (int k = 0; k < size; ++k)
      sum += a[row * size + k] * block_load<float, 16>(b + k * size + column);
    sum.copy_to(c + row * size + column);
  });
  queue.parallel_for<class Softmax>(sycl::range<1>(64), [=](sycl::id<1> i) SYCL_ESIMD_KERNEL {
    simd<float, 32> v(a + i * 32);
    v = exp(v - hmax<float>(v));
    v.merge(0.0f, v < 1e-6f);
    (v / reduce<float>(v, std::plus<>())).copy_to(b + i * 32);
  });
  queue.parallel_for<class Histogram>(plane, [=](sycl::nd_item<2> item) SYCL_ESIMD_KERNEL {
    simd<unsigned, 16> offsets(0, 8);
    simd<int, 16> keys = gather<int, 16>(n + item.get_group(1), offsets);
    simd<unsigned, 16> bins = (keys & 255) * 4;
    if ((keys > table[size & 7]).any())
      atomic_update<atomic_op::inc>(reinterpret_cast<unsigned *>(n), bins, keys > 0);
    scatter<float, 16>(c, offsets, convert<float>(keys));
  });
  queue.single_task<class Move>([=]() SYCL_ESIMD_KERNEL {
    for (int i = 0; i < size; ++i) {
      simd<float, 4> position(particles[i].position);
      if (particles[i].kind == 2)
        position *= float(particles[i + 1].weight);
      position.copy_to(particles[i].position);
    }
  });
  queue.submit([&](sycl::handler &handler) {
    sycl::local_accessor<float> shared(256, handler);
    handler.parallel_for<class Transpose>(plane, [=](sycl::nd_item<2> item) SYCL_ESIMD_KERNEL {
      simd<float, 64> tile(a + 64 * item.get_group(0));
      auto matrix = tile.bit_cast_view<float, 8, 8>();
      simd<float, 8> column = matrix.column(item.get_local_id(1));
      block_store(shared, 32 * item.get_local_id(1), column);
      barrier();
      block_load<float, 16>(shared, 0).copy_to(b + 16);
    });
  });
}
