// One call of each intrinsic that the headers declare.
#include <sycl/ext/intel/esimd.hpp>
#include <sycl/sycl.hpp>

namespace es = sycl::ext::intel::esimd;
namespace xs = sycl::ext::intel::experimental::esimd;
using es::atomic_op;
using u8 = uint8_t;
using u16 = uint16_t;
using u32 = uint32_t;
using Half = es::detail::__raw_t<sycl::half>;
template <class T, int N = 8> using V = es::detail::vector_type_t<T, N>;

// Converts to a value of any type, which the optimizer knows nothing about.
struct Opaque {
  char *memory;
  template <class T> __attribute__((always_inline)) T as() const { return *(volatile T *)memory; }
  template <class T> __attribute__((always_inline)) void operator<<(T value) const {
    *(volatile T *)memory = value;
  }
};

#define F io.as<V<float>>()
#define I io.as<V<int>>()
#define U io.as<V<u32>>()
#define S io.as<V<short>>()
#define MASK io.as<V<u16>>()
#define ADDRESSES io.as<V<uint64_t>>()
#define WORD io.as<u32>()
#define BYTE io.as<u8>()
#define WIDE io.as<V<int, 16>>()
#define HINTS es::cache_hint::uncached, es::cache_hint::cached
#define SIZE es::detail::lsc_data_size::u32
#define ORDER es::detail::lsc_data_order::nontranspose
#define MESSAGE HINTS, 1, 64, SIZE, es::detail::lsc_vector_size::n2, ORDER, 8
#define BLOCK int, HINTS, SIZE, ORDER, 2, 4, 3, true, 16
#define PLANE io.as<V<u16, 1>>(), io.as<uintptr_t>(), 11, 12, 13, 14, 15
#define TILE int, 1, 4, 2, 5, 6, 8
#define DESCRIPTOR io.as<u16>(), io.as<V<u32, 16>>(), I, io.as<V<u8, 2>>()

static void arithmetic(Opaque io) {
  io << __esimd_abs<int, 8>(I);
  io << __esimd_abs<float, 8>(F);
  io << __esimd_sat<float, float, 8>(F);
  io << __esimd_rndd<8>(F);
  io << __esimd_rnde<8>(F);
  io << __esimd_rndu<8>(F);
  io << __esimd_rndz<8>(F);
  io << __esimd_frc<8>(F);
  io << __esimd_inv<float, 8>(F);
  io << __esimd_log<float, 8>(F);
  io << __esimd_exp<float, 8>(F);
  io << __esimd_sqrt<float, 8>(F);
  io << __esimd_rsqrt<float, 8>(F);
  io << __esimd_sin<float, 8>(F);
  io << __esimd_cos<float, 8>(F);
  io << __esimd_ieee_sqrt<float, 8>(F);
  io << __esimd_pow<float, 8>(F, F);
  io << __esimd_ieee_div<float, 8>(F, F);
  io << __esimd_dp4<float, 8>(F, F);
  io << __esimd_fmax<float, 8>(F, F);
  io << __esimd_fmin<float, 8>(F, F);
  io << __esimd_fmadd<float, 8>(F, F, F);
  io << __esimd_lzd<int, 8>(I);
  io << __esimd_fbl<int, 8>(I);
  io << __esimd_sfbh<int, 8>(I);
  io << __esimd_ufbh<int, 8>(I);
  io << __esimd_cbit<short, 8>(S);
  io << __esimd_bfrev<int, int, 8>(I);
  io << __esimd_fptoui_sat<short, float, 8>(F);
  io << __esimd_fptosi_sat<short, float, 8>(F);
  io << __esimd_uutrunc_sat<short, int, 8>(I);
  io << __esimd_ustrunc_sat<short, int, 8>(I);
  io << __esimd_sutrunc_sat<short, int, 8>(I);
  io << __esimd_sstrunc_sat<short, int, 8>(I);
  io << __esimd_bf_cvt<Half, float, 8>(F);
  io << __esimd_tf32_cvt<u32, float, 8>(F);
  io << __esimd_srnd<8>(F, MASK);
  io << __esimd_umax<int, 8>(I, I);
  io << __esimd_umin<int, 8>(I, I);
  io << __esimd_smax<int, 8>(I, I);
  io << __esimd_smin<int, 8>(I, I);
  io << __esimd_umulh<int, 8>(I, I);
  io << __esimd_smulh<int, 8>(I, I);
  io << __esimd_rol<short, int, 8>(I, I);
  io << __esimd_ror<short, int, 8>(I, I);
  io << __esimd_ssshl<short, int, 8>(I, I);
  io << __esimd_sushl<short, int, 8>(I, I);
  io << __esimd_usshl<short, int, 8>(I, I);
  io << __esimd_uushl<short, int, 8>(I, I);
  io << __esimd_ssshl_sat<short, int, 8>(I, I);
  io << __esimd_sushl_sat<short, int, 8>(I, I);
  io << __esimd_usshl_sat<short, int, 8>(I, I);
  io << __esimd_uushl_sat<short, int, 8>(I, I);
  io << __esimd_uudp4a<int, int, int, int, 8>(I, I, I);
  io << __esimd_usdp4a<int, int, int, int, 8>(I, I, I);
  io << __esimd_sudp4a<int, int, int, int, 8>(I, I, I);
  io << __esimd_ssdp4a<int, int, int, int, 8>(I, I, I);
  io << __esimd_uudp4a_sat<int, int, int, int, 8>(I, I, I);
  io << __esimd_usdp4a_sat<int, int, int, int, 8>(I, I, I);
  io << __esimd_sudp4a_sat<int, int, int, int, 8>(I, I, I);
  io << __esimd_ssdp4a_sat<int, int, int, int, 8>(I, I, I);
  io << __esimd_sbfe<int, 8>(I, I, I);
  io << __esimd_bfi<int, 8>(I, I, I, I);
  io << __esimd_bfn<200, int, 8>(I, I, I);
  io << __esimd_any<u16, 8>(MASK);
  io << __esimd_all<u16, 8>(MASK);
  io << __esimd_pack_mask<8>(MASK);
  io << __esimd_pack_mask<32>(io.as<V<u16, 32>>());
  io << __esimd_unpack_mask<8>(WORD);
  io << __esimd_unpack_mask<32>(WORD);
  using Precision = es::xmx::dpas_argument_type;
  io << __esimd_dpas2<Precision::s8, Precision::u4, 8, 2, int, u32, int, short, 8, 16, 8>(U, WIDE,
                                                                                          S);
  io << __esimd_dpasw<77, int, int, short, 8, 16, 8>(I, WIDE, S);
  io << __esimd_dpas_nosrc0<77, float, int, short, 8, 16, 8>(WIDE, S);
  io << __esimd_dpasw_nosrc0<77, float, int, short, 8, 16, 8>(WIDE, S);
  io << __builtin_convertvector(F, V<u32>);
  io << __builtin_convertvector(F, V<u16>);
  io << __builtin_convertvector(F, V<short>);
  io << __builtin_convertvector(F, V<int>);
  io << float(sycl::ext::oneapi::bfloat16(io.as<float>()));
}

static void regions(Opaque io) {
  io << __esimd_rdregion<int, 16, 8, 4, 2, 1, 16>(WIDE, io.as<u16>());
  io << __esimd_rdindirect<float, 8, 8, 4>(F, MASK);
  io << __esimd_wrregion<int, 16, 8, 4, 2, 1, 16>(WIDE, I, io.as<u16>(), MASK);
  io << __esimd_wrindirect<float, 8, 8, 4>(F, F, MASK, MASK);
  io << __esimd_vload<int, 8>(io.as<V<int> *>());
  __esimd_vstore<int, 8>(io.as<V<int> *>(), I);
}

static void messages(Opaque io) {
  io << __esimd_svm_block_ld<int, 8, 16>(io.as<V<int> *>());
  __esimd_svm_block_st<int, 8, 8>(io.as<V<int> *>(), I);
  io << __esimd_slm_block_ld<int, 8, 16>(WORD);
  __esimd_slm_block_st<int, 8, 8>(WORD, I);
  io << __esimd_gather_ld<float, 8, 4>(ADDRESSES, MASK, F);
  io << __esimd_slm_gather_ld<float, 8, 8>(U, MASK, F);
  __esimd_scatter_st<float, 8, 4>(F, ADDRESSES, MASK);
  __esimd_slm_scatter_st<float, 8, 8>(F, U, MASK);
  io << __esimd_svm_gather<int, 8, 1>(ADDRESSES, MASK);
  __esimd_svm_scatter<int, 8, 1>(ADDRESSES, WIDE, MASK);
  constexpr auto channels = es::rgba_channel_mask::GR;
  io << __esimd_svm_gather4_scaled<int, 8, channels>(ADDRESSES, MASK);
  __esimd_svm_scatter4_scaled<int, 8, channels>(ADDRESSES, WIDE, MASK);
  io << __esimd_oword_ld<int, 8, u32, 1>(WORD, WORD);
  io << __esimd_oword_ld_unaligned<int, 8, u32, 1>(WORD, WORD);
  __esimd_oword_st<int, 8>(WORD, WORD, I);
  io << __esimd_media_ld<int, 2, 4, 1, u32, 3, 16>(WORD, WORD, WORD);
  __esimd_media_st<int, 2, 4, 1, u32, 3, 16>(WORD, WORD, WORD, I);
  io << __esimd_gather_masked_scaled2<float, 8, u32, 2, 1>(WORD, WORD, U, MASK);
  __esimd_scatter_scaled<float, 8, u32, 2, 1>(MASK, WORD, WORD, U, F);
  io << __esimd_gather4_masked_scaled2<int, 8, channels, u32, 1>(WORD, WORD, U, MASK);
  __esimd_scatter4_scaled<int, 8, u32, channels, 1>(MASK, WORD, WORD, U, WIDE);
  io << __esimd_raw_send2<int, 8, float, 8, 8>(1, 2, MASK, 3, 4, 5, 6, 7, F, I);
  io << __esimd_raw_sends2<int, 8, float, 8, short, 8, 8>(1, 2, MASK, 3, 4, 5, 6, 7, 8, F, S, I);
  __esimd_raw_send2_noresult<float, 8, 8>(1, 2, MASK, 3, 4, 5, 6, F);
  __esimd_raw_sends2_noresult<float, 8, short, 8, 8>(1, 2, MASK, 3, 4, 5, 6, 7, F, S);
}

template <class T, atomic_op... Operations> static void binaryAtomics(Opaque io) {
  (..., (io << __esimd_svm_atomic1<Operations, T, 8>(ADDRESSES, io.as<V<T>>(), MASK)));
  (..., (io << __esimd_dword_atomic1<Operations, T, 8>(MASK, WORD, U, io.as<V<T>>())));
}

static void atomics(Opaque io) {
  using Op = atomic_op;
  binaryAtomics<int, Op::add, Op::sub, Op::umin, Op::umax, Op::xchg, Op::bit_and, Op::bit_or,
                Op::bit_xor, Op::smin, Op::smax>(io);
  binaryAtomics<float, Op::fmin, Op::fmax>(io);
  io << __esimd_dword_atomic1<Op::fadd, float, 8>(MASK, WORD, U, F);
  io << __esimd_dword_atomic1<Op::fsub, float, 8>(MASK, WORD, U, F);
  io << __esimd_svm_atomic0<Op::inc, int, 8>(ADDRESSES, MASK);
  io << __esimd_dword_atomic0<Op::inc, int, 8>(MASK, WORD, U);
  io << __esimd_svm_atomic0<Op::dec, int, 8>(ADDRESSES, MASK);
  io << __esimd_dword_atomic0<Op::dec, int, 8>(MASK, WORD, U);
  io << __esimd_svm_atomic2<Op::cmpxchg, int, 8>(ADDRESSES, I, I, MASK);
  io << __esimd_dword_atomic2<Op::cmpxchg, int, 8>(MASK, WORD, U, I, I);
  io << __esimd_svm_atomic2<Op::fcmpxchg, float, 8>(ADDRESSES, F, F, MASK);
  io << __esimd_dword_atomic2<Op::fcmpxchg, float, 8>(MASK, WORD, U, F, F);
}

static void lsc(Opaque io) {
  io << __esimd_lsc_load_slm<int, MESSAGE>(MASK, U);
  io << __esimd_lsc_load_bti<int, MESSAGE>(MASK, U, WORD);
  io << __esimd_lsc_load_merge_slm<int, MESSAGE>(MASK, U, WIDE);
  io << __esimd_lsc_load_merge_bti<int, MESSAGE>(MASK, U, WORD, WIDE);
  io << __esimd_lsc_load_merge_stateless<int, MESSAGE>(MASK, ADDRESSES, WIDE);
  __esimd_lsc_prefetch_bti<int, MESSAGE>(MASK, U, WORD);
  __esimd_lsc_prefetch_stateless<int, MESSAGE>(MASK, ADDRESSES);
  __esimd_lsc_store_slm<int, MESSAGE>(MASK, U, WIDE);
  __esimd_lsc_store_bti<int, MESSAGE>(MASK, U, WIDE, WORD);
  __esimd_lsc_store_stateless<int, MESSAGE>(MASK, ADDRESSES, WIDE);
  io << __esimd_lsc_xatomic_slm_0<int, 8, MESSAGE>(MASK, U);
  io << __esimd_lsc_xatomic_slm_1<int, 12, MESSAGE>(MASK, U, WIDE);
  io << __esimd_lsc_xatomic_slm_2<int, 18, MESSAGE>(MASK, U, WIDE, WIDE);
  io << __esimd_lsc_xatomic_bti_0<int, 8, MESSAGE>(MASK, U, WORD);
  io << __esimd_lsc_xatomic_bti_1<int, 12, MESSAGE>(MASK, U, WIDE, WORD);
  io << __esimd_lsc_xatomic_bti_2<int, 18, MESSAGE>(MASK, U, WIDE, WIDE, WORD);
  io << __esimd_lsc_xatomic_stateless_0<int, 8, MESSAGE>(MASK, ADDRESSES);
  io << __esimd_lsc_xatomic_stateless_1<int, 12, MESSAGE>(MASK, ADDRESSES, WIDE);
  io << __esimd_lsc_xatomic_stateless_2<int, 18, MESSAGE>(MASK, ADDRESSES, WIDE, WIDE);
  io << __esimd_lsc_load2d_stateless<BLOCK>(PLANE);
  __esimd_lsc_prefetch2d_stateless<BLOCK>(PLANE);
  __esimd_lsc_store2d_stateless<BLOCK>(PLANE, WIDE);
  io << __esimd_lsc_load2d_descriptor<TILE>(DESCRIPTOR);
  io << __esimd_lsc_load2d_descriptor_transpose<TILE>(DESCRIPTOR);
  io << __esimd_lsc_load2d_descriptor_transform<TILE>(DESCRIPTOR);
  __esimd_lsc_prefetch_descriptor<TILE>(DESCRIPTOR);
  __esimd_lsc_store_descriptor<TILE>(DESCRIPTOR);
  __esimd_lsc_fence<u8(1), u8(2), u8(3), 8>(MASK);
}

static void synchronization(Opaque io) {
  __esimd_slm_init(256);
  u32 offset = __esimd_slm_alloc(32);
  io << offset;
  __esimd_slm_free(offset);
  __esimd_nbarrier_init(2);
  io << __esimd_named_barrier_allocate(3);
  io << __esimd_named_barrier_allocate(4);
  __esimd_nbarrier(0, BYTE, 4);
  __esimd_nbarrier_arrive(BYTE, 1, 2, 3);
  __esimd_barrier();
  __esimd_sbarrier(xs::split_barrier_action::signal);
  __esimd_fence(33);
  __esimd_wait(io.as<u16>());
  io << __esimd_lane_id();
}

void submit(sycl::queue &queue, char *memory) {
  queue.single_task<class Intrinsics>([=]() SYCL_ESIMD_KERNEL {
    Opaque io{memory};
    synchronization(io);
    arithmetic(io);
    regions(io);
    messages(io);
    atomics(io);
    lsc(io);
  });
}
