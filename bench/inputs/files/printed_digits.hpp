// How many digits the numbers of a text were printed with.
#pragma once

#include <string_view>

namespace dotbench::bench::files {

class PrintedDigits {
 public:
  // The first few thousand numbers tell it, so later ones cost nothing.
  void add(std::string_view number);

  // A program cuts most numbers at the same place, where a person writes each as long as it is.
  bool look_rounded() const {
    return count_ > 0 && 2 * (has_fixed_decimals() ? decimals_ : significant_).count >= count_;
  }
  bool has_fixed_decimals() const { return decimals_.count >= significant_.count; }
  int decimals() const { return decimals_.most; }
  int significant() const { return significant_.most; }

  // Half a unit of the last digit of a number of that size.
  double slack(double value) const;

 private:
  struct Longest {
    int most = 0;
    int count = 0;  // Of the numbers that have so many.

    void add(int digits);
  };

  int count_ = 0;
  Longest decimals_;
  Longest significant_;
};

}  // namespace dotbench::bench::files
