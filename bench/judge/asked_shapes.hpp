// What `dotbench check` tries in place of its battery, on the shapes and patterns that it is given.
#pragma once

#include "judge/battery.hpp"
#include "model/case.hpp"

namespace dotbench::bench {

// Checks of the user's own shapes. They reduce `axes`, or else both the last dimension and them
// all. Throws UsageError.
std::vector<Check> shape_checks(const Selection& selection, const std::vector<Shape>& shapes,
                                const AxisList& axes);

// Checks of generated values on the pattern of this case, in those shapes or else as a vector and
// as narrow rows.
std::vector<Check> pattern_checks(const Selection& selection, const Case& c,
                                  const std::vector<Shape>& shapes);

// The rest is for the operations.

struct AskedShape {
  Shape shape;
  AxisList list = {};
  Axes axes = {};
  Case base = {};  // It may have a pattern.

  // Each method but that of batches. `form` follows the shape in their names.
  void add_tests(Battery& battery, const std::string& form, Index n, const Arrange& arrange) const;
  void add_test(Battery& battery, const std::string& form, Method method, Index n,
                const Arrange& arrange, const char* cause) const;
};

}  // namespace dotbench::bench
