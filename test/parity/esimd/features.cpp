// More kernels: views, 16-bit floats, accessors, a specialization constant, assert and printf.
#include <cassert>
#include <sycl/ext/intel/esimd.hpp>
#include <sycl/sycl.hpp>
using namespace sycl::ext::intel::esimd;
using bf = sycl::ext::oneapi::bfloat16;
constexpr sycl::specialization_id<int> sc(64);
static constexpr float coef[4] = {1, 2, 3, 4};
SYCL_EXTERNAL simd<int, 8> ext(simd<int, 8> a, int b) SYCL_ESIMD_FUNCTION { return a * b; }
void submit(sycl::queue &q, float *a, float *b, int *n, bf *h, sycl::half *hh, unsigned char *img,
            int w, sycl::buffer<float> &buf) {
  q.parallel_for<class Stencil>(sycl::nd_range<2>({8, 8}, {2, 2}),
                                [=](sycl::nd_item<2> it) SYCL_ESIMD_KERNEL {
                                  int x = it.get_global_id(0), y = it.get_global_id(1);
                                  simd<float, 16 * 3> in;
                                  auto m = in.bit_cast_view<float, 3, 16>();
                                  for (int i = 0; i < 3; ++i)
                                    m.row(i) = simd<float, 16>(a + (y + i) * w + x * 16);
                                  simd<float, 8> s = 0;
                                  for (int i = 0; i < 3; ++i)
                                    for (int j = 0; j < 3; ++j)
                                      s += m.select<1, 1, 8, 1>(i, j).read() * coef[j];
                                  s.copy_to(b + y * w + x * 8 + 1);
                                  b[x + 1] = s[2] + coef[2];
                                });
  q.parallel_for<class Half>(sycl::range<1>(32), [=](sycl::item<1> it) SYCL_ESIMD_KERNEL {
    simd<bf, 16> v(h + it.get_id(0) * 16);
    simd<sycl::half, 16> u(hh);
    simd<float, 16> f = v;
    f = f * simd<float, 16>(u) + 2;
    v = f;
    v.copy_to(h);
    u = sqrt(u);
    u.copy_to(hh + 16);
  });
  q.parallel_for<class Sort>(sycl::nd_range<1>(16, 4), [=](sycl::nd_item<1> it) SYCL_ESIMD_KERNEL {
    slm_init<1024>();
    unsigned l = it.get_local_id(0);
    simd<int, 32> v(n + l * 32);
    for (int s = 1; s < 32; s *= 2) {
      simd<uint16_t, 32> idx(0, 1);
      idx ^= s;
      simd<int, 32> o = v.iselect(idx);
      v.merge(min(v, o), max(v, o), (idx & s) != 0);
    }
    slm_block_store<int, 32>(l * 128, v);
    barrier();
    if (l == 0) {
      int t[4];
      for (int i = 0; i < 4; ++i)
        t[i] = slm_scalar_load<int>(i * 128);
      n[0] = t[w & 3];
    }
  });
  q.parallel_for<class Pix>(sycl::range<2>(4, 4), [=](sycl::id<2> i) SYCL_ESIMD_KERNEL {
    simd<unsigned char, 32> p(img + i[0] * w + i[1] * 32);
    simd<float, 32> f = p;
    f = f * 0.5f + 3;
    p = saturate<unsigned char>(f);
    p.copy_to(img + i[0] * w);
    simd<int, 8> r = ext(simd<int, 8>(n), w);
    int c = 0;
    while ((r > 0).any() && c < 100) {
      r -= 3;
      ++c;
    }
    n[c] = pack_mask(r < 0);
  });
  q.submit([&](sycl::handler &c) {
    sycl::accessor acc(buf, c);
    c.parallel_for<class Ac>(sycl::range<1>(8), [=](sycl::id<1> i) SYCL_ESIMD_KERNEL {
      simd<unsigned, 8> o(0, 4);
      auto v = gather<float, 8>(acc, o + unsigned(i[0]) * 32);
      scatter<float, 8>(acc, o, v * v);
      acc[i + 1] = 3;
    });
  });
  q.submit([&](sycl::handler &c) {
    c.single_task<class Sc>([=](sycl::kernel_handler kh) SYCL_ESIMD_KERNEL {
      slm_init(kh.get_specialization_constant<sc>());
      slm_scalar_store<int>(0, w);
    });
  });
  q.single_task<class As>([=]() SYCL_ESIMD_KERNEL {
    assert(w > 0);
    sycl::ext::oneapi::experimental::printf("%d\n", w);
  });
}
