// Inputs that were printed with fewer digits than the program had.
#pragma once

#include <optional>
#include <string>

#include "judge/diagnosis/comparison.hpp"

namespace dotbench::bench::diagnosis {

class PrintedInputs {
 public:
  explicit PrintedInputs(const RightAnswer& answer);

  bool lost_digits() const { return digits_[0] || digits_[1]; }
  // Such as "1 decimal".
  std::string describe() const;

  // The claim, with more slack for how far the lost digits can move each entry.
  Claim loosen(Claim claim) const;
  // For iamax and iamin: whether they could make this element the extreme one.
  bool may_win(double position) const;

 private:
  // |re| and |im|, each as large as it may have been.
  Complex<double> largest(Side side, Complex<double> element) const;
  double reach(Index entry) const;
  double reach_of_statistic(Index entry) const;

  const RightAnswer& answer_;
  std::array<std::optional<files::PrintedDigits>, 2> digits_;
};

}  // namespace dotbench::bench::diagnosis
