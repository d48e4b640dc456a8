#include "judge/statistics/unrounded.hpp"

#include <array>
#include <limits>
#include <numeric>

namespace dotbench::bench {
namespace {

// Veltkamp's split. The product of any two halves is exact.
std::array<long double, 2> halves_of(long double value) {
  constexpr int kHalf = (std::numeric_limits<long double>::digits + 1) / 2;
  const long double scaled = value * static_cast<long double>((std::uint64_t{1} << kHalf) + 1);
  const long double high = scaled - (scaled - value);
  return {high, value - high};
}

}  // namespace

void Unrounded::add(long double value) {
  if (value == 0) return;
  std::size_t kept = 0;
  for (const long double part : parts_) {
    const long double sum = value + part;
    const long double of_part = sum - value;
    const long double error = (value - (sum - of_part)) + (part - of_part);
    if (error != 0) parts_[kept++] = error;
    value = sum;
  }
  parts_.resize(kept);
  if (value != 0) parts_.push_back(value);
}

Unrounded operator+(Unrounded a, const Unrounded& b) {
  for (const long double part : b.parts_) a.add(part);
  return a;
}

Unrounded operator*(const Unrounded& a, const Unrounded& b) {
  Unrounded product;
  for (const long double of_a : a.parts_) {
    for (const long double of_b : b.parts_) {
      for (const long double left : halves_of(of_a)) {
        for (const long double right : halves_of(of_b)) product.add(left * right);
      }
    }
  }
  return product;
}

long double Unrounded::rounded() const {
  return std::accumulate(parts_.begin(), parts_.end(), 0.0L);
}

long double Ratio::estimate() const {
  if (above.rounded() == 0) return 0;
  return above.rounded() / (takes_root ? std::sqrt(below.rounded()) : below.rounded());
}

// The estimate settles it, unless that lies beside a tie.
double Ratio::rounded_once(bool to_float) const {
  const auto narrowed = [to_float](long double value) -> double {
    return to_float ? static_cast<float>(value) : static_cast<double>(value);
  };
  constexpr long double kDoubt = 16 * std::numeric_limits<long double>::epsilon();
  const long double value = estimate();
  const double inner = narrowed(value * (1 - kDoubt));
  const double outer = narrowed(value * (1 + kDoubt));
  if (inner == outer || std::isinf(outer)) return narrowed(value);
  const long double tie = (static_cast<long double>(inner) + outer) / 2;
  const long double excess = takes_root ? (above * above - below * tie * tie).rounded()
                                        : (above - below * tie).rounded() * value;
  return excess == 0 ? narrowed(tie) : excess > 0 ? outer : inner;
}

}  // namespace dotbench::bench
