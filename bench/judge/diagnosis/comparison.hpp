// One claimed result beside the right one, and the test of whether a wrong computation gives it.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "inputs/files/contents.hpp"
#include "judge/diagnosis/spread.hpp"

namespace dotbench::bench::diagnosis {

// The right computation. It is simulated once, for any number of claims.
class RightAnswer {
 public:
  RightAnswer(const Problem& problem, Values exact,
              std::optional<LaunchShape> launch = std::nullopt);

  // These two are worked out when first needed.
  std::shared_ptr<const Products> products(Index entry) const;
  const std::vector<NamedResult>& sorted_results(Index entry) const;

  Problem problem;
  Values exact;
  std::optional<LaunchShape> launch;
  std::shared_ptr<const Finish> finish;
  // The same problem, as a program holds it that stores by columns what a text shows by rows.
  std::optional<Problem> stored_by_columns;
  std::array<files::Origin, 2> origins = {};  // Of x and y.
  std::vector<SummationOrder> orders;
  std::vector<Spread> spreads;  // One for each entry, and none for an index.

 private:
  mutable Index kept_entry_ = 0;
  mutable std::shared_ptr<const Products> kept_products_;
  mutable std::map<Index, std::vector<NamedResult>> sorted_results_;
};

struct Fit {
  std::string detail;
  // How likely a value that is wrong by as much, for another reason, is to fit as well as this.
  double chance = 0;
};

// Keeps the less likely coincidence. Of two equal ones it keeps the earlier.
void keep_better(std::optional<Fit>& best, std::optional<Fit> other);

struct Comparison {
  Comparison(const RightAnswer& answer, const Claim& claim);
  virtual ~Comparison() = default;

  const RightAnswer& answer;
  const Claim& claim;
  Index worst = 0;  // The entry that lies furthest out. Searches look at it first.

  const Problem& problem() const { return answer.problem; }
  Index entries() const { return static_cast<Index>(claim.size()); }
  bool is_all_zeros() const;
  double error(Index entry) const { return std::fabs(claim[entry].value - answer.exact[entry]); }

  // The width of the range in which a value as wrong as this one might have fallen.
  double scale(Index entry) const;
  // The width of the values that cannot be told from the claim. Sums of whole numbers are whole.
  double resolution(Index entry) const;
  // The step of the partial sums that may be behind the claim, or 0 if rounding cannot give it.
  double honest_step(Index entry) const;
  // Whether it is further off than the simulated orders make likely.
  bool is_beyond_the_orders(Index entry) const;
  // How likely any value is to look like a number of that format. Nothing if the claim does not.
  std::optional<double> chance_of_format(Type format) const;

  long double sum_behind(double result) const { return answer.finish->sum_behind(result); }
  long double result_of(long double sum) const { return answer.finish->of(sum); }

  // A quick test, which rules out most sums before their orders are simulated.
  bool may_fit(Index entry, const Estimate& estimate) const;
  bool may_fit(Index entry, const Estimate& estimate, Type accumulator) const;

  // `rivals` counts the like computations that the caller tried and that are about as far off.
  std::optional<Fit> fit(const Computation& wrong, std::string detail, double rivals = 1) const {
    const std::optional<double> chance = chance_of(wrong);
    return chance ? std::optional(Fit{std::move(detail), rivals * *chance}) : std::nullopt;
  }

 private:
  // Nothing if that computation does not give the claim.
  virtual std::optional<double> chance_of(const Computation& wrong) const;
};

}  // namespace dotbench::bench::diagnosis
