// test_cpu_library_builds.py links this with --wrap=fma and --wrap=fmaf. A loop that the compiler
// leaves out of its vector copy calls them for each term, and is ten times as slow. This prints
// each function that does so.
#include <cstdio>
#include <dotbench/cpu.hpp>
#include <vector>

namespace {

using namespace dotbench;

constexpr Index kRows = 256;
constexpr Index kTerms = kRows * kRows;
volatile Index calls = 0;  // The compiler takes fma for a function with no effects.

template <class T>
void print_slow_functions(const char* type, T value) {
  const std::vector<T> values(4 * kTerms, value);
  const View<T> dense(values.data(), kTerms);
  const View<T> strided(values.data(), kTerms, 4);
  const View<T> rows(values.data(), kTerms, 0, {4 * kRows, kRows / 4}, {kRows / 4, 1});
  std::vector<Result<T>> sums(4 * kRows);
  std::vector<detail::RealOf<T>> norms(4 * kRows);
  const auto check = [type](const char* name, const auto& call) {
    calls = 0;
    call();
    if (calls > kTerms / 4) std::printf("%s of %s\n", name, type);
  };
  check("dot", [&] { sums[0] = cpu::dot(dense, dense); });
  check("exact_dot", [&] { sums[0] = cpu::exact_dot(dense, dense); });
  check("strided dot", [&] { sums[0] = cpu::dot(strided, strided); });
  check("nrm2", [&] { norms[0] = cpu::nrm2(dense); });
  for (const int axis : {0, 1}) {
    check("mean along an axis", [&] { cpu::mean(rows, axis, sums.data()); });
    check("nrm2 along an axis", [&] { cpu::nrm2(rows, axis, norms.data()); });
  }
  if constexpr (!detail::kIsComplex<T>) {
    check("var", [&] { sums[0] = cpu::var(dense); });
    check("cosine", [&] { sums[0] = cpu::cosine(dense, dense); });
    check("sqdist", [&] { sums[0] = cpu::sqdist(dense, dense); });
    check("cosine of columns", [&] { cpu::cosine(rows, rows, 0, sums.data()); });
  }
}

}  // namespace

// The linker chooses these names.
double real_fma(double x, double y, double z) asm("__real_fma");
float real_fmaf(float x, float y, float z) asm("__real_fmaf");
double counted_fma(double x, double y, double z) asm("__wrap_fma");
float counted_fmaf(float x, float y, float z) asm("__wrap_fmaf");

double counted_fma(double x, double y, double z) {
  calls = calls + 1;
  return real_fma(x, y, z);
}

float counted_fmaf(float x, float y, float z) {
  calls = calls + 1;
  return real_fmaf(x, y, z);
}

int main() {
  print_slow_functions("f32", 1.5F);
  print_slow_functions("f64", 1.5);
  print_slow_functions("c64", Complex<float>{1.5F, 2});
}
