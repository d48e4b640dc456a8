// The user's own indices, starts and sparse matrices.
#pragma once

#include "inputs/input_flags.hpp"

namespace dotbench::bench {

// Everything here throws UsageError.

struct IndexList {
  std::vector<Index> values;
  std::shared_ptr<files::Contents> contents;  // What else the file showed.
};
IndexList read_index_list(const std::string& name, const Input& input);

struct LoadedPattern {
  SharedPattern pattern;
  int base = 0;
  int bits = 32;
  std::vector<double> values;              // Of a matrix file.
  std::shared_ptr<files::Contents> index;  // If there is a file of indices.
  std::string overrun;                     // See LoadedProblem. `base` is then the other one.
  std::vector<std::pair<std::string, std::string>> notes;  // By file.
};

// From --index, --starts or --matrix, with --outputs, --base and --index-bits. Where nothing states
// the outputs, or the `columns` of a matrix, they end at the largest index.
LoadedPattern load_pattern(const Input& input, Op op, std::optional<Index> columns = std::nullopt);

// For generated values on the user's pattern. It prints the notes, and an overrun is an error.
void use_pattern_files(const Input& input, Case& c);
// The same for `check`, which takes at most one operation.
Case case_to_check(const Input& input, const std::vector<Op>& ops);

}  // namespace dotbench::bench
