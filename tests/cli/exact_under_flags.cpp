// test_cpu_library_builds.py compiles this with flags that break floating-point arithmetic. It
// prints each wrong answer. Results are compared as bits, which no flag can change.
#include <cfenv>
#include <cstdint>
#include <cstdio>
#include <dotbench/cpu.hpp>
#include <vector>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace {

using dotbench::detail::bit_cast;

int failures = 0;

// The terms lie far apart, so that different threads get them.
template <class Real, class Bits>
void expect(const char* state, const char* name, const std::vector<Real>& x,
            const std::vector<Real>& y, Bits expected) {
  for (const std::size_t gap : {1, 16, 100000}) {
    std::vector<Real> far_x(x.size() * gap);
    std::vector<Real> far_y(y.size() * gap);
    for (std::size_t i = 0; i < x.size(); ++i) {
      far_x[i * gap] = x[i];
      far_y[i * gap] = y[i];
    }
    const auto size = static_cast<dotbench::Index>(far_x.size());
    Real results[3] = {
        dotbench::cpu::exact_dot<Real>({far_x.data(), size}, {far_y.data(), size}, 2)};
    const auto twice = [size](const std::vector<Real>& row) {
      return dotbench::View<Real>(row.data(), size, 0, {2, size}, {0, 1});
    };
    dotbench::cpu::exact_batched(twice(far_x), twice(far_y), results + 1, 2);
    for (const Real& got : results) {
      if (bit_cast<Bits>(got) == expected) continue;
      std::printf("%s, %s, gap %zu: %a\n", state, name, gap, static_cast<double>(got));
      ++failures;
    }
  }
}

void expect_all(const char* state) {
  const auto f64 = expect<double, std::uint64_t>;
  const auto f32 = expect<float, std::uint32_t>;
  const auto infinity = bit_cast<double>(std::uint64_t{0x7ff0000000000000});
  f64(state, "cancellation", {0x1p80, 5, -0x1p80}, {1, 1, 1}, 0x4014000000000000);
  f64(state, "product's error", {1 + 0x1p-30, 1}, {1 + 0x1p-30, -1 - 0x1p-29}, 0x3c30000000000000);
  f64(state, "below a tie", {1, 0x1p-60}, {1, 1}, 0x3ff0000000000000);
  f64(state, "above a tie", {1, 0x1p-53, 0x1p-80}, {1, 1, 1}, 0x3ff0000000000001);
  f64(state, "subnormal input", {0, 0, 0x1p-1074}, {0, 0, 0x1p1000}, 0x3b50000000000000);
  f64(state, "subnormal result", {0x1p-537, 0x1p-537}, {0x1p-537, 0x1p-536}, 3);
  f64(state, "overflow", {0x1p600, 3, 0x1p600}, {0x1p600, 2, -0x1p600}, 0x4018000000000000);
  f64(state, "infinity", {1, infinity}, {1, 1}, 0x7ff0000000000000);
  f64(state, "NaN", {1, infinity}, {1, 0}, 0x7ff8000000000000);
  f64(state, "zero", {1, -1}, {1, 1}, 0);
  f32(state, "float cancellation", {0x1p80F, 5, -0x1p80F}, {1, 1, 1}, 0x40a00000);
  f32(state, "float above a tie", {1, 0x1p-24F, 0x1p-80F}, {1, 1, 1}, 0x3f800001);
  f32(state, "float below a tie", {1, 0x1p-30F}, {1, 1}, 0x3f800000);
  f32(state, "float subnormal", {0, 0, 0x1p-149F}, {0, 0, 3}, 3);
}

}  // namespace

int main() {
  expect_all("as started");
  for (const int mode : {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO, FE_TONEAREST}) {
    std::fesetround(mode);
    expect_all("in each rounding mode");
  }
#ifdef __x86_64__
  const unsigned usual = _mm_getcsr();
  for (const unsigned flush : {0x8000U, 0x0040U}) {  // Results to zero, and inputs as zero.
    _mm_setcsr(usual | flush);
    expect_all("flushing");
#ifdef _OPENMP
#pragma omp parallel num_threads(2)
    _mm_setcsr(omp_get_thread_num() == 0 ? usual : usual | flush);
    expect_all("flushing in another thread only");
#endif
  }
#endif
  return failures == 0 ? 0 : 1;
}
