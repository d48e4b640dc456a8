// `dotbench explain`: the exact answer for the user's data, and a verdict on the value they got.
#pragma once

#include <optional>

#include "inputs/input.hpp"
#include "model/selection.hpp"
#include "model/verdict.hpp"
#include "support/text.hpp"

namespace dotbench::bench {

struct ExplainRequest {
  Input input;
  Selection selection;
  Words files;
  std::optional<Op> op;
  std::optional<Type> type;
  Words got;
  std::string tree_file;
  double budget = 2;
  std::string out;
};

ExitStatus explain_command(const ExplainRequest& request);

}  // namespace dotbench::bench
