#include "judge/statistics/statistic.hpp"

#include <algorithm>

#include "judge/battery.hpp"
#include "judge/bound.hpp"

namespace dotbench::bench {
namespace {

// What a kernel may spend beside its chain of additions: on a term, on merges and on its finish.
constexpr int kRoundings = 16;
// One that returns 16 bits may also keep its steps in them, as PyTorch's cosine does.
constexpr int kNarrowSteps = 6;

}  // namespace

Statistic::Statistic() {
  accepts_axis = takes_axis = shows_few_terms = lost_bits_look_cached = true;
  takes_empty = is_one_sum = false;
  revealing_data = {Data::uniform, Data::positive, Data::wide_range};
}

void Statistic::check(const Problem& problem) const {
  if (parts_of(problem.type) != 1) throw LayoutError("it takes real numbers");
  if (reads_y) detail::check_dot(problem.x.layout, problem.y.layout);
}

// One vector meets each row of a matrix.
void Statistic::widen_vector(Layout& x, Layout& y) const {
  if (reads_y) repeat_for_each_row(x, y);
}

std::shared_ptr<const Finish> Statistic::finish(Index /*length*/) const {
  auto own = std::make_shared<Finish>();
  own->rounds = true;
  return own;
}

void Statistic::add_checks(Battery& battery) const {
  if (parts_of(battery.type()) == 1) battery.add_vectors();
}

bool Statistic::is_in_range(const SumSizes& sums, long double greatest,
                            bool /*is_textbook*/) const {
  return 4 * *std::max_element(sums.magnitude.begin(), sums.magnitude.end()) < greatest;
}

Bounds Statistic::bounds(const Problem& problem, const ErrorModel& model) const {
  return [this, &problem, model](const Reference& reference, Index entry) {
    return bound(problem, model, reference.sums[entry], reference.kahan[entry]);
  };
}

std::optional<long double> Statistic::bound(const Problem& problem, const ErrorModel& model,
                                            const SumSizes& sums, long double value,
                                            std::optional<long double> most_of_sums) const {
  if (!std::isfinite(value)) return 0;
  const Count count = count_of(problem);
  const FloatFormat result = format_of(model.result);
  const FloatFormat accumulator =
      model.lower ? narrower_format(model) : format_of(model.accumulator);
  const bool any_order = model.summation != Summation::chain;
  const bool is_narrow = size_of(model.result) == 2;
  const long double of_sums =
      growth(accumulator_roundoff(model), (any_order ? count.terms : model.depth) + kRoundings);
  const Roundings roundings{std::min(of_sums, most_of_sums.value_or(of_sums)),
                            std::ldexp(is_narrow ? kNarrowSteps : 2.0L, -result.precision),
                            input_error(model), any_order};
  const long double error = radius(sums, value, count, roundings);
  if (!is_in_range(sums, std::ldexp(1.0L, accumulator.greatest_exponent), any_order) ||
      !(std::fabs(value) + error < std::ldexp(1.0L, result.greatest_exponent))) {
    return std::nullopt;
  }
  // Each term may underflow. A result that is divided by their number gets no more than one's.
  const long double least_normal = std::ldexp(1.0L, accumulator.least_exponent);
  const long double per_term =
      (model.flushes_subnormals ? 2 * least_normal : ulp_of(0, accumulator)) +
      (is_narrow ? ulp_of(0, result) : 0);
  return error + per_term * (takes_ddof ? 4 : count.terms) + ulp_of(0, result);
}

}  // namespace dotbench::bench
