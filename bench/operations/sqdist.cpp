// The squared distance: the sum of (x - y)^2. Only exact sums may expand the square.
#include "judge/special_inputs.hpp"
#include "judge/statistics/simulation.hpp"
#include "operations/bases.hpp"

namespace dotbench::bench {
namespace {

using namespace diagnosis;  // NOLINT(google-build-using-namespace)

enum Sum : std::uint8_t { kXx, kYy, kXy };

double by_differences(const Values& x, const Values& y, Count /*count*/, const Simulator& in) {
  const Values differences = in.each(x, [&](std::size_t i) { return x[i] - y[i]; });
  return in.rounded(in.dot(differences, differences));
}

double both_squares(const Values& x, const Values& y, Count /*count*/, const Simulator& in) {
  return in.rounded(in.rounded(in.dot(x, x)) + in.rounded(in.dot(y, y)));
}

double expanded(const Values& x, const Values& y, Count count, const Simulator& in) {
  return in.rounded(both_squares(x, y, count, in) - 2 * in.rounded(in.dot(x, y)));
}

std::optional<Fit> expanded_distance(const Comparison& comparison) {
  return fit_cancellation(comparison, expanded, both_squares,
                          "x.x + y.y - 2 x.y gives such a value: for near points the three cancel, "
                          "and leave their rounding errors");
}

struct Sqdist : Statistic {
  Sqdist() {
    name = "sqdist";
    reads_y = y_follows_x = takes_empty = true;
    has_signed_terms = false;
    formula = by_differences;
  }

  TermProducts products(int /*parts*/, Complex<double> x, Complex<double> y) const override {
    return {3, {{kXx, x.re, x.re}, {kYy, y.re, y.re}, {kXy, x.re, y.re}}};
  }

  Ratio finished(const ExactSums& sums, Count /*count*/) const override {
    return {sums[kXx] + sums[kYy] - 2 * sums[kXy]};
  }

  double special_term(double x, double y) const override { return (x - y) * (x - y); }

  long double radius(const SumSizes& sums, long double value, Count /*count*/,
                     const Roundings& of) const override {
    const long double squares = 2 * (sums.value[kXx] + sums.value[kYy]);
    return (of.of_sums + of.of_steps) * value +
           of.of_inputs * (std::sqrt(std::max(value, 0.0L) * squares) + of.of_inputs * squares);
  }

  // No square of an element is ever formed.
  bool is_in_range(const SumSizes& /*sums*/, long double /*greatest*/,
                   bool /*is_textbook*/) const override {
    return true;
  }

  long double slack_on_integers(const SumSizes& /*sums*/, Count /*count*/) const override {
    return 0.4L;
  }

  std::vector<SpecialInput> special_inputs(Type type) const override {
    return usual_inputs(
        *this, type,
        {far_from_zero("near-points", type,
                       "it cancels for near points, as x.x + y.y - 2 x.y does: subtract before "
                       "you square")});
  }

  std::vector<OtherAnswer> own_answers(long double value, Count count) const override {
    return {{"the distance, without the square", std::sqrt(value)},
            {"the mean of the squared differences", value / count.terms}};
  }

  std::vector<Mistake> mistakes() const override {
    return {{"expanded_distance", kChanceForOneOutcome, expanded_distance,
             "Subtract before you square, as dotbench's sqdist does. PyTorch's cdist does so with "
             "compute_mode='donot_use_mm_for_euclid_dist'."}};
  }
};

}  // namespace

template <>
std::unique_ptr<const JudgedOperation> define<Op::sqdist>() {
  return std::make_unique<Sqdist>();
}

}  // namespace dotbench::bench
