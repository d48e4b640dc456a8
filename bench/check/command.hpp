// `dotbench check`: is this variant right, and if not, what is the mistake?
#pragma once

#include <optional>

#include "check/check.hpp"
#include "inputs/input.hpp"
#include "support/text.hpp"

namespace dotbench::bench {

struct CheckRequest {
  Selection selection;
  Input input;  // Only the files of a pattern.
  Words case_files;
  Words only;
  std::vector<Shape> shapes;
  AxisList axes;
  bool thorough = false;
  std::optional<double> timeout;
  std::optional<double> budget;
  bool sanitize = false;
  bool in_sanitizer = false;
  std::string out;
};

ExitStatus check_command(const CheckRequest& request);

}  // namespace dotbench::bench
