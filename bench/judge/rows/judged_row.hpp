// One row of a result on the host, with all that its outputs say about what went wrong.
#pragma once

#include <optional>
#include <string>

#include "judge/rows/row_bound.hpp"
#include "model/values.hpp"

namespace dotbench::bench {

// How likely a mistake is to give a row's outputs by coincidence. Nothing if it does not give them.
using RowFit = std::optional<double>;

class JudgedRow {
 public:
  // `y` is empty without weights. `slack` is what printing may have lost of each value, if any.
  JudgedRow(const RowFormula& formula, const RowPrecision& precision, Index number, Values x,
            Values y, Values values, const Values& slack = {});

  Index number;
  RowFormula formula;
  RowPrecision precision;
  Values x;
  Values y;
  Values values;
  Values exact;  // NaN where it is undefined.
  Values terms;
  RowScale right;
  bool is_right = true;
  // The column that is furthest outside its interval, or else the most ulps off.
  Index worst = 0;
  double ulps = 0;
  double bound = 0;  // Of that column's error.

  Index length() const { return static_cast<Index>(x.size()); }
  bool is_finite() const;
  bool is_all_zeros() const;

  // For a kernel that errs only in the sum, or in the scale that it makes of the sum.
  RowFit fits_sum(double sum) const { return fits_scale(formula.scale_for(sum)); }
  RowFit fits_scale(double scale) const;
  // If one scale gives all the outputs.
  std::optional<double> implied_sum() const;

  // "returned 3 in row 0, column 1, where ..."
  std::string describe_worst() const;

 private:
  double least_scale_ = 0;
  double most_scale_ = HUGE_VAL;
};

}  // namespace dotbench::bench
