// Whether rounding explains a claim, and which order of addition it shows.
#pragma once

#include <string>
#include <vector>

#include "judge/diagnosis/comparison.hpp"

namespace dotbench::bench::diagnosis {

// What a real implementation returned, which passed the judge.
struct KnownResult {
  std::string variant;
  Values value;
};

struct Rounding {
  bool explains = false;
  bool to_the_bit = false;  // An order gives the very number, be that by chance.
  std::string order;        // One that gives the value, if that is too close a match for chance.
  std::string poor_order;   // One that errs as much, if no good one does.
};

// `comparison` may allow for a result in 16 bits. `printed` is the claim as it was given.
Rounding find_rounding(const Comparison& comparison, const Claim& printed,
                       const std::vector<KnownResult>& known);

}  // namespace dotbench::bench::diagnosis
