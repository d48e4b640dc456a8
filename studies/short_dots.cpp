// Times short dots on the CPU beside OpenBLAS, back to back and with their views. In the program,
// the clock that is read around each call would take longer than they do.
//
//   cmake --build build --target dotbench_short_dots
//   OPENBLAS_NUM_THREADS=1 build/tests/dotbench_short_dots
//
// An OpenBLAS that is older than the processor may choose a slow kernel. OPENBLAS_VERBOSE=2 names
// it, and OPENBLAS_CORETYPE=SkylakeX asks for AVX-512.
#include <cblas.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <vector>

#include "cpu_modules.hpp"

namespace {

template <class Dot>
double nanoseconds_of(const Dot& dot) {
  constexpr int kCalls = 2000;
  const auto start = std::chrono::steady_clock::now();
  for (int call = 0; call < kCalls; ++call) {
    [[maybe_unused]] const volatile float kept = dot();
  }
  const std::chrono::duration<double, std::nano> time = std::chrono::steady_clock::now() - start;
  return time.count() / kCalls;
}

}  // namespace

int main() {
  const std::vector<float> x(1024, 1.5F);
  const std::vector<float> y(1024, 0.5F);
  std::puts("floats  dotbench  OpenBLAS  ratio   (ns, the least of 200 turns)");
  for (const int n : {3, 16, 64, 100, 256, 1024}) {
    using View = dotbench::View<float>;
    const auto our_dot = [&] { return dotbench::cpu::dot(View(x.data(), n), View(y.data(), n)); };
    const auto their_dot = [&] { return cblas_sdot(n, x.data(), 1, y.data(), 1); };
    double ours = HUGE_VAL;
    double theirs = HUGE_VAL;
    for (int turn = 0; turn < 200; ++turn) {
      ours = std::min(ours, nanoseconds_of(our_dot));
      theirs = std::min(theirs, nanoseconds_of(their_dot));
    }
    std::printf("%6d %9.1f %9.1f %6.2f\n", n, ours, theirs, ours / theirs);
  }
}
