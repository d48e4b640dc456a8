// The right answer, streamed on the host with OpenMP.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "cases/problem.hpp"
#include "judge/values.hpp"

namespace dotbench::bench {

// Each vector has one element for each entry of the result. An index has only `exact`.
struct Reference {
  Values exact;  // Rounded once, to the type's result.
  std::vector<long double> kahan;
  std::vector<long double> magnitude;  // The sum of |xy| over the finite products.
  double condition = 1;                // 2 * sum |xy| / |result|, both summed over the entries.
  double kahan_rel_error = 0;          // Of the worst entry, against the unrounded sum.
  bool saw_nan = false;                // In the x of an iamax or iamin.
};

Reference compute_reference(const Problem& problem);

// Computes the reference of a generated problem only once.
class References {
 public:
  std::shared_ptr<const Reference> of(const Problem& problem);

 private:
  std::map<std::string, std::shared_ptr<const Reference>> known_;
};

}  // namespace dotbench::bench
