#include "inputs/files/printed_digits.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdint>

namespace dotbench::bench::files {

void PrintedDigits::Longest::add(int digits) {
  if (count == 0 || digits > most) *this = {digits, 0};
  if (digits == most) ++count;
}

void PrintedDigits::add(std::string_view number) {
  constexpr int kEnough = 4096;
  if (count_ == kEnough) return;
  const auto skip = [&](std::string_view characters) {
    const std::string_view skipped = number.substr(0, number.find_first_not_of(characters));
    number.remove_prefix(skipped.size());
    return skipped;
  };
  skip("+-(");
  const std::string_view digits = skip("0123456789.,");
  const std::size_t first = digits.find_first_of("123456789");
  if (first == std::string_view::npos) return;  // Zero, a hex float, inf or nan.
  std::int16_t exponent = 0;
  if (!skip("eEdD").empty()) {
    skip("+");
    std::from_chars(number.data(), number.data() + number.size(), exponent);
  }
  const std::size_t mark = digits.find_first_of(".,");
  const bool has_mark = mark != std::string_view::npos;
  ++count_;
  decimals_.add(static_cast<int>(has_mark ? digits.size() - mark - 1 : 0) - exponent);
  significant_.add(static_cast<int>(digits.size() - first) - (has_mark && mark > first ? 1 : 0));
}

// Of the two ways to print, the one that was not used gives the smaller unit.
double PrintedDigits::slack(double value) const {
  const double last_significant = std::floor(std::log10(std::fabs(value))) + 1 - significant();
  return std::pow(10.0, std::max<double>(-decimals(), last_significant)) / 2;
}

}  // namespace dotbench::bench::files
