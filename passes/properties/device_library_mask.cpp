#include "passes/properties/device_library_mask.h"

#include "passes/targets.h"

#include <llvm/ADT/StringExtras.h>

#include <array>

using namespace llvm;

namespace postlink::passes {
namespace {

struct Library {
  uint32_t bit;
  StringLiteral prefix;
  StringLiteral functions;
};

// clang-format off
constexpr std::array libraries{
    // cassert
    Library{0x1, "",
     "assert_fail assert_read"},
    // cmath
    Library{0x2, "",
     "abs acosf acoshf asinf asinhf atan2f atanf atanhf cbrtf cosf coshf div erfcf erff exp2f "
     "expf expm1f fdimf fmaf fmodf frexpf hypotf ilogbf labs ldexpf ldiv lgammaf llabs lldiv "
     "log10f log1pf log2f logbf logf modff nextafterf powf remainderf remquof scalbnf sinf sinhf "
     "sqrtf tanf tanhf tgammaf"},
    // cmath-fp64
    Library{0x4, "",
     "acos acosh asin asinh atan atan2 atanh cbrt cos cosh erf erfc exp exp2 expm1 fdim fma fmod "
     "frexp hypot ilogb ldexp lgamma log log10 log1p log2 logb modf nextafter pow remainder "
     "remquo scalbn sin sinh sqrt tan tanh tgamma"},
    // complex
    Library{0x8, "",
     "__divsc3 __mulsc3 cabsf cacosf cacoshf cargf casinf casinhf catanf catanhf ccosf ccoshf "
     "cexpf cimagf clogf cpolarf cpowf cprojf crealf csinf csinhf csqrtf ctanf ctanhf"},
    // complex-fp64
    Library{0x10, "",
     "__divdc3 __muldc3 cabs cacos cacosh carg casin casinh catan catanh ccos ccosh cexp cimag "
     "clog cpolar cpow cproj creal csin csinh csqrt ctan ctanh"},
    // cstring
    Library{0x20, "",
     "memcmp memcpy memset"},
    // imf
    Library{0x40, "imf_",
     "abs acosf acosf_ep acosf_la acoshf acoshf_ep acoshf_ha asinf asinf_ep asinf_ha asinhf "
     "asinhf_ep asinhf_ha atan2f atan2f_ep atan2f_ha atanf atanf_ep atanf_la atanhf atanhf_ep "
     "atanhf_ha brev brevll byte_perm cbrtf cdfnormf cdfnorminvf ceilf ceilf16 clz clzll "
     "copysignf copysignf16 cosf16 cosf_ep cosf_ha cosf_la coshf coshf_ep coshf_ha cospif erfcf "
     "erfcf_ha erfcinvf erfcxf erff_ep erff_ha erff_la erfinvf exp10f exp10f16 exp10f_ha exp2f "
     "exp2f16 exp2f_ha expf16_ha expf16_la expf_ha expf_la expm1f expm1f_ep expm1f_la fabsf "
     "fabsf16 fadd_rd fadd_rn fadd_ru fadd_rz fast_exp10f fast_expf fast_fdividef fast_log10f "
     "fast_log2f fast_logf fast_powf fdimf fdiv_rd fdiv_rn fdiv_ru fdiv_rz ffs ffsll "
     "float2half_rd float2half_rn float2half_ru float2half_rz float2int_rd float2int_rn "
     "float2int_ru float2int_rz float2ll_rd float2ll_rn float2ll_ru float2ll_rz float2uint_rd "
     "float2uint_rn float2uint_ru float2uint_rz float2ull_rd float2ull_rn float2ull_ru "
     "float2ull_rz float_as_int float_as_uint floorf floorf16 fmaf fmaf16 fmaf_rd fmaf_rn "
     "fmaf_ru fmaf_rz fmaxf fmaxf16 fminf fminf16 fmodf fmul_rd fmul_rn fmul_ru fmul_rz frexpf "
     "fsub_rd fsub_rn fsub_ru fsub_rz hadd half2float half2int_rd half2int_rn half2int_ru "
     "half2int_rz half2ll_rd half2ll_rn half2ll_ru half2ll_rz half2short_rd half2short_rn "
     "half2short_ru half2short_rz half2uint_rd half2uint_rn half2uint_ru half2uint_rz "
     "half2ull_rd half2ull_rn half2ull_ru half2ull_rz half2ushort_rd half2ushort_rn "
     "half2ushort_ru half2ushort_rz half_as_short half_as_ushort hypotf hypotf_ha i0f i1f ilogbf "
     "int2float_rd int2float_rn int2float_ru int2float_rz int2half_rd int2half_rn int2half_ru "
     "int2half_rz int_as_float invf invf16 isfinitef isinff isnanf j0f j1f jnf ldexpf lgammaf "
     "ll2float_rd ll2float_rn ll2float_ru ll2float_rz ll2half_rd ll2half_rn ll2half_ru "
     "ll2half_rz llabs llmax llmin llrintf llroundf log10f log10f16 log10f_ep log10f_ha log1pf "
     "log1pf_ep log1pf_la log2f log2f16 log2f_ep log2f_la logbf logf16_ha logf16_la logf_ep "
     "logf_ha logf_la lrintf lroundf max min modff mul24 mul64hi mulhi nanf nearbyintf "
     "nearbyintf16 nextafterf norm3df norm4df normf popc popcll powf_ep powf_ha powf_la pownf "
     "rcbrtf remainderf remquof rhadd rhypotf rintf rintf16 rnorm3df rnorm4df rnormf roundf "
     "rsqrtf rsqrtf16 sad saturatef scalbnf short2half_rd short2half_rn short2half_ru "
     "short2half_rz short_as_half signbitf sincosf sincosf_ep sincosf_ha sincospif sinf16 "
     "sinf_ep sinf_ha sinf_la sinhf sinhf_ep sinhf_ha sinpif sqrtf sqrtf16 sqrtf_rd sqrtf_rn "
     "sqrtf_ru sqrtf_rz tanf tanf_ep tanf_ha tanhf tanhf_ep tanhf_la tgammaf truncf truncf16 "
     "uhadd uint2float_rd uint2float_rn uint2float_ru uint2float_rz uint2half_rd uint2half_rn "
     "uint2half_ru uint2half_rz uint_as_float ull2float_rd ull2float_rn ull2float_ru "
     "ull2float_rz ull2half_rd ull2half_rn ull2half_ru ull2half_rz ullmax ullmin umax umin "
     "umul24 umul64hi umulhi urhadd usad ushort2half_rd ushort2half_rn ushort2half_ru "
     "ushort2half_rz ushort_as_half vabs2 vabs4 vabsdiffs2 vabsdiffs4 vabsdiffu2 vabsdiffu4 "
     "vabsss2 vabsss4 vadd2 vadd4 vaddss2 vaddss4 vaddus2 vaddus4 vavgs2 vavgs4 vavgu2 vavgu4 "
     "vcmpeq2 vcmpeq4 vcmpges2 vcmpges4 vcmpgeu2 vcmpgeu4 vcmpgts2 vcmpgts4 vcmpgtu2 vcmpgtu4 "
     "vcmples2 vcmples4 vcmpleu2 vcmpleu4 vcmplts2 vcmplts4 vcmpltu2 vcmpltu4 vcmpne2 vcmpne4 "
     "vhaddu2 vhaddu4 viaddmax_s16x2 viaddmax_s16x2_relu viaddmax_s32 viaddmax_s32_relu "
     "viaddmax_u16x2 viaddmax_u32 viaddmin_s16x2 viaddmin_s16x2_relu viaddmin_s32 "
     "viaddmin_s32_relu viaddmin_u16x2 viaddmin_u32 vibmax_s16x2 vibmax_s32 vibmax_u16x2 "
     "vibmax_u32 vibmin_s16x2 vibmin_s32 vibmin_u16x2 vibmin_u32 vimax3_s16x2 vimax3_s16x2_relu "
     "vimax3_s32 vimax3_s32_relu vimax3_u16x2 vimax3_u32 vimax_s16x2_relu vimax_s32_relu "
     "vimin3_s16x2 vimin3_s16x2_relu vimin3_s32 vimin3_s32_relu vimin3_u16x2 vimin3_u32 "
     "vimin_s16x2_relu vimin_s32_relu vmaxs2 vmaxs4 vmaxu2 vmaxu4 vmins2 vmins4 vminu2 vminu4 "
     "vneg2 vneg4 vnegss2 vnegss4 vsads2 vsads4 vsadu2 vsadu4 vseteq2 vseteq4 vsetges2 vsetges4 "
     "vsetgeu2 vsetgeu4 vsetgts2 vsetgts4 vsetgtu2 vsetgtu4 vsetles2 vsetles4 vsetleu2 vsetleu4 "
     "vsetlts2 vsetlts4 vsetltu2 vsetltu4 vsetne2 vsetne4 vsub2 vsub4 vsubss2 vsubss4 vsubus2 "
     "vsubus4 y0f y1f ynf"},
    // imf-fp64
    Library{0x80, "imf_",
     "acos acos_ep acos_la acosh acosh_ha asin asin_ep asin_la asinh asinh_ha atan atan2 "
     "atan2_ep atan2_la atan_ep atan_la atanh atanh_la cbrt cdfnorm cdfnorminv ceil copysign cos "
     "cos_ep cos_la cosh cosh_la cospi dadd_rd dadd_rn dadd_ru dadd_rz ddiv_rd ddiv_rn ddiv_ru "
     "ddiv_rz dmul_rd dmul_rn dmul_ru dmul_rz double2bfloat16 double2float_rd double2float_rn "
     "double2float_ru double2float_rz double2half double2hiint double2int_rd double2int_rn "
     "double2int_ru double2int_rz double2ll_rd double2ll_rn double2ll_ru double2ll_rz "
     "double2loint double2uint_rd double2uint_rn double2uint_ru double2uint_rz double2ull_rd "
     "double2ull_rn double2ull_ru double2ull_rz double_as_longlong dsub_rd dsub_rn dsub_ru "
     "dsub_rz erf_ep erf_ha erf_la erfc erfc_ha erfcinv erfcx erfinv exp10 exp10_ep exp10_ha "
     "exp2 exp2_ep exp2_la exp_ep exp_ha exp_la expm1 expm1_ep expm1_la fabs fdim floor fma "
     "fma_rd fma_rn fma_ru fma_rz fmax fmin fmod frexp hiloint2double hypot hypot_ha i0 i1 ilogb "
     "int2double_rn inv isfinite isinf isnan j0 j1 jn ldexp lgamma ll2double_rd ll2double_rn "
     "ll2double_ru ll2double_rz llrint llround log10 log10_la log1p log1p_la log2 log2_la log_ep "
     "log_ha log_la logb longlong_as_double lrint lround modf nan nearbyint nextafter norm "
     "norm3d norm4d pow_ha pow_la pown rcbrt rcp64h remainder remquo rhypot rint rnorm rnorm3d "
     "rnorm4d round rsqrt scalbn signbit sin sin_ep sin_la sincos sincos_ep sincos_ha sincospi "
     "sinh sinh_ha sinpi sqrt sqrt_rd sqrt_rn sqrt_ru sqrt_rz tan tan_ep tan_la tanh tanh_ep "
     "tanh_la tgamma trunc uint2double_rn ull2double_rd ull2double_rn ull2double_ru "
     "ull2double_rz y0 y1 yn"},
    // imf-bf16
    Library{0x100, "imf_",
     "bfloat162float bfloat162int_rd bfloat162int_rn bfloat162int_ru bfloat162int_rz "
     "bfloat162ll_rd bfloat162ll_rn bfloat162ll_ru bfloat162ll_rz bfloat162short_rd "
     "bfloat162short_rn bfloat162short_ru bfloat162short_rz bfloat162uint_rd bfloat162uint_rn "
     "bfloat162uint_ru bfloat162uint_rz bfloat162ull_rd bfloat162ull_rn bfloat162ull_ru "
     "bfloat162ull_rz bfloat162ushort_rd bfloat162ushort_rn bfloat162ushort_ru "
     "bfloat162ushort_rz bfloat16_as_short bfloat16_as_ushort ceilbf16 copysignbf16 fabsbf16 "
     "float2bfloat16 float2bfloat16_rd float2bfloat16_rn float2bfloat16_ru float2bfloat16_rz "
     "floorbf16 fmabf16 fmaxbf16 fminbf16 int2bfloat16_rd int2bfloat16_rn int2bfloat16_ru "
     "int2bfloat16_rz ll2bfloat16_rd ll2bfloat16_rn ll2bfloat16_ru ll2bfloat16_rz rintbf16 "
     "rsqrtbf16 short2bfloat16_rd short2bfloat16_rn short2bfloat16_ru short2bfloat16_rz "
     "short_as_bfloat16 sqrtbf16 truncbf16 uint2bfloat16_rd uint2bfloat16_rn uint2bfloat16_ru "
     "uint2bfloat16_rz ull2bfloat16_rd ull2bfloat16_rn ull2bfloat16_ru ull2bfloat16_rz "
     "ushort2bfloat16_rd ushort2bfloat16_rn ushort2bfloat16_ru ushort2bfloat16_rz "
     "ushort_as_bfloat16"},
};
// clang-format on

uint32_t bitOf(StringRef name) {
  static const StringMap<uint32_t> bits = [] {
    StringMap<uint32_t> byName;
    for (const Library &library : libraries)
      for (StringRef function : split(library.functions, ' '))
        byName[(library.prefix + function).str()] = library.bit;
    return byName;
  }();
  return bits.lookup(name);
}

} // namespace

uint32_t deviceLibraryMask(const Module &module) {
  uint32_t mask = 0;
  if (targetsSpir(module))
    for (const Function &function : module)
      if (StringRef name = function.getName();
          function.isDeclaration() && name.consume_front("__devicelib_"))
        mask |= bitOf(name);
  return mask;
}

} // namespace postlink::passes
