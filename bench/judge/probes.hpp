// When a kernel fails the first check, it is tried on other lengths. How it fails them names its
// mistake.
#pragma once

#include "model/problem.hpp"
#include "model/verdict.hpp"

namespace dotbench::bench {

// One vector of small integers.
struct LengthProbe {
  Index length;
  Problem integers;
  Verdict verdict;

  double result() const { return verdict.value.empty() ? kNotMeasured : verdict.value[0]; }
};

}  // namespace dotbench::bench
