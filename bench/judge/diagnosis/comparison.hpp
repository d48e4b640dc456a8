// One claimed result beside the right one, and the test of whether a wrong computation gives it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "judge/diagnosis/spread.hpp"

namespace dotbench::bench::diagnosis {

// The right computation. It is simulated once, for any number of claims.
struct RightAnswer {
  RightAnswer(const Problem& problem, Values exact,
              std::optional<LaunchShape> launch = std::nullopt);

  Problem problem;
  Values exact;
  std::optional<LaunchShape> launch;
  std::vector<SummationOrder> orders;
  std::vector<Spread> spreads;  // One for each entry, and none for an index.
};

struct Fit {
  std::string detail;
  // How likely a value that is wrong by as much, for another reason, is to fit as well as this.
  double chance = 0;
};

// Keeps the less likely coincidence. Of two equal ones it keeps the earlier.
void keep_better(std::optional<Fit>& best, std::optional<Fit> other);

struct Comparison {
  const RightAnswer& answer;
  const Claim& claim;

  const Problem& problem() const { return answer.problem; }
  double error(Index entry) const { return std::fabs(claim[entry].value - answer.exact[entry]); }

  // A quick test, which rules out most sums before their orders are simulated.
  bool may_fit(Index entry, const Estimate& estimate) const;

  // `rivals` counts the like computations that the caller tried and that are about as far off.
  std::optional<Fit> fit(const Computation& wrong, std::string detail, double rivals = 1) const;
};

// How iamax or iamin may go wrong without misreading its data.
struct Search {
  enum class Measure : std::uint8_t { blas, signed_value, modulus };
  Measure measure = Measure::blas;
  bool last_on_ties = false;
};

// 1-based.
Index find_position(const Problem& problem, Search search = {});

}  // namespace dotbench::bench::diagnosis
