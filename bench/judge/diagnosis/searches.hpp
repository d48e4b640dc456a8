// Shared by the mistakes that are searched for among many launches or terms.
#pragma once

#include <vector>

#include "judge/diagnosis/comparison.hpp"

namespace dotbench::bench::diagnosis {

// An outcome that no usual launch explains must fit this many times better.
inline constexpr double kUnusual = 20;

// The sums that are about as wrong as the claim, and so had a fair chance to fit it.
class Rivals {
 public:
  Rivals(const Comparison& comparison, Index entry)
      : low_(comparison.sum_behind(comparison.claim[entry].value - comparison.scale(entry) / 2)),
        high_(comparison.sum_behind(comparison.claim[entry].value + comparison.scale(entry) / 2)) {}

  bool include(long double sum) const { return sum >= low_ && sum <= high_; }

 private:
  long double low_;
  long double high_;
};

// Sums of whole numbers agree exactly far more often than their format suggests.
inline std::optional<Fit> allowing_for_whole_numbers(std::optional<Fit> fit,
                                                     const Comparison& comparison, double rivals) {
  double chance = rivals;
  for (Index entry = 0; fit && entry < comparison.entries(); ++entry) {
    chance *= std::min(1.0, comparison.resolution(entry) / comparison.scale(entry));
  }
  if (fit && comparison.answer.spreads[comparison.worst].radius == 0) {
    fit->chance = std::max(fit->chance, chance);
  }
  return fit;
}

// What each of `threads` threads adds, when they take the terms in turn.
inline std::vector<Estimate> sums_of_threads(const Products& products, Index threads) {
  std::vector<Estimate> sums(threads);
  Index next = 0;
  products.for_each_term([&](Index, const Estimate& term) {
    sums[next].add(term);
    next = next + 1 == threads ? 0 : next + 1;
  });
  return sums;
}

}  // namespace dotbench::bench::diagnosis
