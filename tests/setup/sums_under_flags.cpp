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

// From bits that the compiler cannot see, as if they were read from a file.
template <class Real, class Bits>
void print_special(Bits bits, int size) {
  const volatile Bits hidden = bits;
  std::vector<Real> values(size, 1);
  values[size / 2] = dotbench::detail::bit_cast<Real>(+hidden);
  const std::vector<int> index(size);
  const int starts[] = {0, size};
  const dotbench::View x(values.data(), size);
  Real totals[] = {dotbench::cpu::exact_sum(x),
                   dotbench::cpu::exact_dot(x, x),
                   dotbench::cpu::exact_nrm2(x),
                   dotbench::cpu::exact_mean(x),
                   0,
                   0,
                   0};
  dotbench::cpu::exact_scatter_add(x, dotbench::View(index.data(), size), 0, &totals[4], 1);
  dotbench::cpu::exact_segment_sum(x, x, dotbench::View(starts, 2), 0, &totals[5]);
  dotbench::cpu::exact_segment_sum(x, dotbench::View(starts, 2), 0, &totals[6]);
  for (const Real& total : totals) {
    std::printf("%" PRIx64 "\n", std::uint64_t{dotbench::detail::bit_cast<Bits>(total)});
  }
}

}  // namespace

int main() {
  print_totals<double>({1, 0x1p-53, 0x1p-200});
  print_totals<double>({0x1p80, 5, -0x1p80});
  print_totals<double>({1, 0x1p-26, 0x1p-53, 0x1p-90});
  print_totals<float>({0x3p-149F, -0x4p-149F});
  for (const int size : {3, 300}) {
    print_special<float>(std::uint32_t{0xffc00001}, size);
    print_special<float>(std::uint32_t{0x7f800000}, size);
    print_special<double>(std::uint64_t{0xfff8000000000001}, size);
    print_special<double>(std::uint64_t{0x7ff0000000000000}, size);
  }
  print_special<float>(std::uint32_t{1} << 31U, 1);
  print_special<double>(std::uint64_t{1} << 63U, 1);
}
