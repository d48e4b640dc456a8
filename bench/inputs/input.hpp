// The user's own files, laid out as the flags say: a problem.
#pragma once

#include <array>

#include "inputs/input_flags.hpp"

namespace dotbench::bench {

struct LoadedProblem {
  Problem problem;  // Validated.
  // How the call as described would leave a buffer, or empty. `problem` is then the nearest call
  // that does not: the elements that are inside, or the other index base.
  std::string overrun;
  bool overrun_by_base = false;
  std::vector<std::string> notes;  // How the files were understood.
  // The columns of x's and y's text, where that alone gave a matrix its shape. Otherwise 0.
  std::array<Index, 2> printed_columns = {};
  std::array<files::Origin, 2> origins = {};  // Of x and y.
};

// Without a type: that which the files state, or else the operation's usual one. Both throw
// UsageError; the second does so for an overrun too, and prints the notes.
LoadedProblem load_input(const Input& input, Op op, std::optional<Type> type);
Problem load_problem(const Input& input, Op op, std::optional<Type> type);

}  // namespace dotbench::bench
