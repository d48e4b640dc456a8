// The right answer, streamed on the host with OpenMP.
#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "inputs/operands.hpp"
#include "model/values.hpp"

namespace dotbench::bench {

inline constexpr int kMostSums = 3;

// The sums behind one entry of a statistic, and those of the magnitudes of their terms.
struct SumSizes {
  std::array<long double, kMostSums> value = {};
  std::array<long double, kMostSums> magnitude = {};
};

// Each vector has one element for each entry of the result. An index has only `exact`.
struct Reference {
  Values exact;  // Rounded once, to the type's result.
  std::vector<long double> kahan;
  std::vector<long double>
      magnitude;                    // The sum of |xy| over the finite products, before any finish.
  double condition = 1;             // 2 * sum |xy| / |result|, both summed over the entries.
  double kahan_rel_error = 0;       // Of the worst entry, against the unrounded sum.
  std::vector<SumSizes> sums = {};  // Only of a statistic.
  bool saw_nan = false;             // In the x of a search.
};

Reference compute_reference(const Problem& problem);

// By answer_key: the references that were slow to compute and are small to keep.
using KnownReferences = std::map<std::string, Reference>;

// Finds it in `known`, or computes it and notes it in `learned` if it is worth keeping.
Reference reference_of(const Problem& problem, const KnownReferences& known,
                       KnownReferences& learned);

}  // namespace dotbench::bench
