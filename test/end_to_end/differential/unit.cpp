// One object of a link, selected by UNIT and VERSION. Without the SYCL headers, it compiles in a
// fraction of a second.
#define ROOT 1
#define FIRST 2
#define SECOND 3
#define UNUSED 4
#define HELPER 5

template <int Unit> void defineKernels(float *values);
__attribute__((sycl_device)) float addVersion(float value);

#if UNIT == HELPER
float addVersion(float value) { return value + 100 * VERSION; }
#else
template <int Unit> class Rounding;
template <int Unit> class Denormal;

template <class Name, class Body> [[clang::sycl_kernel]] void defineKernel(const Body &body) {
  body();
}

template <> void defineKernels<UNIT>(float *values) {
  defineKernel<Rounding<UNIT>>([=] {
    values[0] = (UNIT == ROOT ? addVersion(values[0]) : values[0]) + 10 * UNIT + VERSION;
    values[1] = (values[1] + values[2]) - values[2];
  });
  // These host references make the linker take the members of a library.
#if UNIT == ROOT
  defineKernel<Denormal<UNIT>>([=] { values[3] *= values[4]; });
  defineKernels<FIRST>(values);
#elif UNIT == FIRST
  defineKernels<SECOND>(values);
#endif
}
#endif
