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
  // "the inputs were printed with 1 decimal"
  std::string describe() const;
  // |re| and |im|, each as large as it may have been.
  Complex<double> largest(Side side, Complex<double> element) const;
  // The claim, with more slack for how far the lost digits can move each entry.
  Claim loosen(Claim claim) const;

  const RightAnswer& answer;

 private:
  std::array<std::optional<files::PrintedDigits>, 2> digits_;
};

}  // namespace dotbench::bench::diagnosis
