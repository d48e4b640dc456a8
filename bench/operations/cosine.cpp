// x . y / (|x| |y|), or 0 with a zero vector. An honest kernel may divide last, or each element.
#include <algorithm>

#include "judge/statistics/simulation.hpp"
#include "operations/bases.hpp"

namespace dotbench::bench {
namespace {

using namespace diagnosis;  // NOLINT(google-build-using-namespace)

enum Sum : std::uint8_t { kXx, kYy, kXy };

// Scaling by a power of two keeps the squares in range, and changes no rounding.
Values normalised(const Values& x, const Simulator& in) {
  double largest = 0;
  for (const double value : x) largest = std::max(largest, std::fabs(value));
  const double scale = std::ldexp(1.0, -std::clamp(std::ilogb(largest), -1000, 1000));
  const Values scaled = in.each(x, [&](std::size_t i) { return x[i] * scale; });
  const double norm = in.rounded(std::sqrt(in.dot(scaled, scaled)));
  return in.each(x, [&](std::size_t i) { return scaled[i] / norm; });
}

double as_in_pytorch(const Values& x, const Values& y, Count /*count*/, const Simulator& in) {
  const Values of_x = normalised(x, in);
  const Values of_y = normalised(y, in);
  return in.rounded(in.sum(in.each(x, [&](std::size_t i) { return of_x[i] * of_y[i]; })));
}

double dividing_last(const Values& x, const Values& y, Count /*count*/, const Simulator& in) {
  const auto norm = [&](const Values& of) {
    return in.rounded(std::sqrt(in.rounded(in.dot(of, of))));
  };
  return in.rounded(in.rounded(in.dot(x, y)) / in.rounded(norm(x) * norm(y)));
}

std::optional<Fit> squares_overflow(const Comparison& comparison) {
  const auto products = comparison.answer.products(comparison.worst);
  const double value =
      simulate(*products, dividing_last,
               {pairwise_order(), products->real_type(), products->element_type()});
  const double got = comparison.claim[comparison.worst].value;
  const auto is_lost = [](double cosine) { return cosine == 0 || !std::isfinite(cosine); };
  if (!is_lost(value) || !is_lost(got)) return std::nullopt;
  return Fit{"a sum of squares leaves the range of the type, although the cosine fits"};
}

struct Cosine : Statistic {
  Cosine() {
    name = "cosine";
    reads_y = y_follows_x = true;
    formula = as_in_pytorch;
  }

  TermProducts products(int /*parts*/, Complex<double> x, Complex<double> y) const override {
    return {3, {{kXx, x.re, x.re}, {kYy, y.re, y.re}, {kXy, x.re, y.re}}};
  }

  Ratio finished(const ExactSums& sums, Count /*count*/) const override {
    return {sums[kXy], sums[kXx] * sums[kYy], true};
  }

  long double radius(const SumSizes& sums, long double /*value*/, Count /*count*/,
                     const Roundings& of) const override {
    if (sums.magnitude[kXy] == 0) return 0;
    const long double of_each = of.of_sums + of.of_inputs;
    if (of_each > 0.5) return 2;
    return (2 * of_each + of.of_steps) / (1 - of_each) * sums.magnitude[kXy] /
           std::sqrt(sums.value[kXx] * sums.value[kYy]);
  }

  // Libraries differ on tiny norms: PyTorch raises them to 1e-8, and NumPy divides by zero.
  bool is_in_range(const SumSizes& sums, long double greatest, bool is_textbook) const override {
    const long double xx = sums.value[kXx];
    const long double yy = sums.value[kYy];
    return Statistic::is_in_range(sums, greatest, is_textbook) &&
           (!is_textbook || (std::min(xx, yy) > 0x1p-40L && xx * yy < greatest));
  }

  long double slack_on_integers(const SumSizes& sums, Count /*count*/) const override {
    return 1 / (8 * sums.value[kXx]);
  }

  std::vector<OtherAnswer> own_answers(long double value, Count /*count*/) const override {
    return {{"the cosine distance, which is 1 less the cosine", 1 - value},
            {"the angle between x and y", std::acos(value)}};
  }

  std::string advice_on_rounding(const Problem& problem, const Values& got) const override {
    const auto is_outside = [](double cosine) { return std::fabs(cosine) > 1; };
    if (std::none_of(got.begin(), got.end(), is_outside))
      return Statistic::advice_on_rounding(problem, got);
    return "Rounding can take a cosine past 1, where acos gives NaN. So clamp it to [-1, 1], as "
           "dotbench's cosine does.";
  }

  std::vector<Mistake> range_mistakes() const override {
    return {{"squares_overflow", kChanceForOneOutcome, squares_overflow,
             "Divide each vector by its largest magnitude first, or call dotbench's cosine."}};
  }
};

}  // namespace

template <>
std::unique_ptr<const JudgedOperation> define<Op::cosine>() {
  return std::make_unique<Cosine>();
}

}  // namespace dotbench::bench
