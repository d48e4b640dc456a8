// test_sums_under_flags.py compiles this with flags that break floating-point arithmetic, and reads
// the bits that it prints.
#include <cinttypes>
#include <cstdio>
#include <dotbench/cpu.hpp>
#include <vector>

namespace {

// Sixteen apart, so that one lane gets them all.
template <class Real>
void print_totals(const std::vector<Real>& values) {
  std::vector<Real> spread(16 * values.size());
  for (std::size_t i = 0; i < values.size(); ++i) spread[16 * i] = values[i];
  const dotbench::View x(spread.data(), static_cast<dotbench::Index>(spread.size()));
  for (const double total :
       {dotbench::cpu::exact_sum<Real, double>(x), dotbench::cpu::exact_asum<Real, double>(x),
        dotbench::cpu::exact_nrm2<Real, double>(x)}) {
    std::printf("%016" PRIx64 "\n", dotbench::detail::bit_cast<std::uint64_t>(total));
  }
}

}  // namespace

int main() {
  print_totals<double>({1, 0x1p-53, 0x1p-200});
  print_totals<double>({0x1p80, 5, -0x1p80});
  print_totals<double>({1, 0x1p-26, 0x1p-53, 0x1p-90});
  print_totals<float>({0x3p-149F, -0x4p-149F});
}
