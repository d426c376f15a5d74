// GCC reports coverage only through a callback that libFuzzer no longer accepts. The linker sends
// the calls here instead, and libFuzzer reads the counters of this section by itself.

#include <array>
#include <cstdint>

namespace {

[[gnu::section("__libfuzzer_extra_counters"), gnu::used]] std::array<uint8_t, 1 << 15> counters;

} // namespace

// NOLINTNEXTLINE: the linker chooses the name
extern "C" void __wrap___sanitizer_cov_trace_pc() {
  ++counters[reinterpret_cast<uintptr_t>(__builtin_return_address(0)) / 4 % counters.size()];
}
