// The changes of a statistic. None leaves it as it is, so all of them are large.
#include "judge/changes.hpp"

#include <algorithm>

#include "judge/bound.hpp"
#include "judge/statistics/statistic.hpp"

namespace dotbench::bench {
namespace {

constexpr int kPlantedTerms = 4;
constexpr int kMostPlantedOutputs = 8;

class StatisticChanges final : public Changes {
 public:
  StatisticChanges(const Statistic& op, const ChangeBasis& basis) : Changes(basis), op_(op) {}

  Change for_timing(Keeps keeps) override {
    if (extent_.terms() == 0 || !has_free_terms(problem_)) return {};
    Change change = keeps == Keeps::nothing ? planted() : Change{};
    change.is_telling = !change.edits.empty();
    return change;
  }

 private:
  Change of_large_terms(bool /*huge*/) override {
    Change change = planted();
    return change.edits.empty() && has_free_terms(problem_) ? planted_nan() : change;
  }

  // They are so large that all the other terms, and any rounding of those, hardly count. There are
  // no edits where the formats have no room for them, or other results share the elements.
  Change planted() {
    constexpr long double kLeastLead = 1 << 14;  // Of a large square, over the sum of the others.
    if (!is_unshared(problem_, Side::x) || (op_.reads_y && !is_unshared(problem_, Side::y)))
      return {};
    const FloatFormat inputs = input_format(model_, problem_.type);
    // Each later term of a running mean errs by no more than its own size.
    const long double of_sums = 16 * std::sqrt(accumulator_roundoff(model_)) + 64 / kLeastLead;
    Change change;
    for (int turn = 0; turn < kMostPlantedOutputs; ++turn) {
      const Index output = random_.below(extent_.outputs);
      if (change.answers.count(output) != 0) continue;
      const long double square = std::max(kLeastLead * reference_.magnitude[output], 1.0L);
      if (!std::isfinite(reference_.exact[output]) ||
          !(16 * kPlantedTerms * square <
            std::ldexp(1.0L, narrower_format(model_).greatest_exponent)) ||
          !(std::sqrt(square) < std::ldexp(1.0L, inputs.greatest_exponent))) {
        return {};
      }
      const auto large = [&](long double share) {
        const long double size = share * std::sqrt(square) * (3 + random_.significand(53)) / 4;
        return round_to(problem_.type, static_cast<double>(random_.coin() ? size : -size));
      };
      SumSizes sums = reference_.sums[output];
      const auto add = [&](double of_x, double of_y, int sign) {
        for (const auto& [which, a, b] : op_.products(1, {of_x, 0}, {of_y, 0})) {
          sums.value[which] += sign * static_cast<long double>(a) * b;
          if (sign > 0) sums.magnitude[which] += std::fabs(static_cast<long double>(a) * b);
        }
      };
      std::vector<Index> used;
      while (static_cast<Index>(used.size()) <
             std::min<Index>(kPlantedTerms, (extent_.length + 1) / 2)) {
        const Index k = random_.position(extent_.length);
        if (std::count(used.begin(), used.end(), k) != 0) continue;
        used.push_back(k);
        const TermPositions at = op_.term(problem_, output, k);
        const double new_x = large(1);
        const double new_y = op_.reads_y ? large(0.25) : new_x;
        add(x_[at.x].re, y_[at.y].re, -1);
        add(new_x, new_y, 1);
        write_term(op_, at, {new_x, new_y}, change.edits);
      }
      const ExactSums exact = {sums.value[0], sums.value[1], sums.value[2]};
      const long double value = op_.finished(exact, count_of(problem_)).estimate();
      const auto tolerance = op_.bound(problem_, model_, sums, value, of_sums);
      if (!tolerance) return {};
      // The sums were rounded to long double.
      change.answers[output] = {
          value, *tolerance + op_.radius(sums, value, count_of(problem_), {0, 0, 0x1p-58L})};
    }
    return change;
  }

  const Statistic& op_;
};

}  // namespace

std::unique_ptr<Changes> Statistic::changes(const ChangeBasis& basis) const {
  return std::make_unique<StatisticChanges>(*this, basis);
}

}  // namespace dotbench::bench
