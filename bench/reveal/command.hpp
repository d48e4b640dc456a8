// `dotbench reveal`: the order in which a kernel adds, found from its results and proven by replay.
#pragma once

#include <string>

#include "model/selection.hpp"
#include "model/verdict.hpp"

namespace dotbench::bench {

struct RevealRequest {
  Selection selection;
  Op op = kDefaultOp;
  Type type = Type::f32;
  Index size = 0;
  std::string out;
};

ExitStatus reveal_command(const RevealRequest& request);

}  // namespace dotbench::bench
