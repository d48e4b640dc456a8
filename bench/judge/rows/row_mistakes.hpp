// Names the mistake behind wrong rows, by carrying out each known one on their sums.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "judge/rows/judged_row.hpp"
#include "model/problem.hpp"

namespace dotbench::bench {

class RowOperation;

struct RowMistake {
  std::string name;
  std::string words;
  std::string advice;
  std::function<RowFit(const JudgedRow&)> fit;  // It is asked about right rows too.
  double choices = 1;                           // How many like it could have been tried.
};

// A kernel that is right but for its sum.
RowMistake wrong_sum(std::string name, std::string words, std::string advice,
                     const std::function<double(const JudgedRow&)>& sum, double choices = 1);

// The widths of the blocks that could hold a row, each once.
std::vector<Index> padded_lengths(Index length);

struct RowCause {
  RowMistake mistake;
  double chance = 1;
  bool fits_right_rows = true;  // If not, only some rows have the mistake.
};

// The mistakes that give every wrong row among these, the likeliest first.
std::vector<RowCause> find_row_causes(const RowOperation& op, const std::vector<JudgedRow>& rows);

// What a wrong row shows where no mistake fits.
std::string describe_fault(const JudgedRow& row);

}  // namespace dotbench::bench
