// The values that kernels often mishandle: NaN, infinities, zeros and the ends of the range.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "model/operation.hpp"

namespace dotbench::bench {

// x and y hold `fill` throughout, and then the real numbers of x are changed.
struct SpecialInput {
  const char* name;
  std::vector<Index> lengths;
  const char* cause;
  double fill;
  std::function<void(std::vector<double>&)> change_x;
  bool only_notes = false;
};
// Ones and twos, but for the first and the last element.
SpecialInput with_ends(const char* name, std::optional<double> first, std::optional<double> last,
                       const char* cause);
SpecialInput all_of_value(const char* name, double value, const char* cause);
// x is `others`, but for the element in its middle.
SpecialInput one_among(const char* name, double middle, double others, const char* cause);
// x and y differ by a few units from a number whose square hides such differences.
SpecialInput far_from_zero(const char* name, Type type, const char* cause);

// Those of any sum, with an operation's own among them.
std::vector<SpecialInput> usual_inputs(const Operation& op, Type type,
                                       const std::vector<SpecialInput>& own);

}  // namespace dotbench::bench
