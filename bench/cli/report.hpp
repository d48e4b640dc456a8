// `dotbench compare`, `render` and `history`, which are dotbench-report's.
#pragma once

#include "support/text.hpp"

namespace dotbench::bench {

inline bool is_report_command(const std::string& name) {
  return name == "compare" || name == "render" || name == "history";
}

// Turns this process into dotbench-report, so its streams, signals and status are that program's.
[[noreturn]] void report_command(const Words& arguments);

}  // namespace dotbench::bench
