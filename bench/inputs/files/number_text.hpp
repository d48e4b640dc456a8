// Numbers as programs print them.
#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "model/types.hpp"

namespace dotbench::bench::files {

inline constexpr std::size_t kMaxNumberLength = 1200;  // Any double, written out in full, fits.

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }

struct ParsedNumber {
  std::array<long double, 2> parts = {0, 0};
  bool is_complex = false;
};

// Reads 1.5, 1,5, 1.5E+3, 1.5D3, 1.5-310, 0x1.8p3, inf and nan, with `mark` as the decimal mark.
// Rounding the result to `scalar` gives what rounding the text itself would. A number past the
// range of double comes back as a finite long double, which no format takes.
std::optional<long double> parse_real(std::string_view text, Scalar scalar, char mark = '.');

// The same, and also 1+2j, 2i and, where the mark is a point, (1,2).
std::optional<ParsedNumber> parse_number(std::string_view text, Scalar scalar, char mark = '.');

// Of a number that ends in i or j, or npos for any other text.
std::size_t imaginary_part_start(std::string_view text);

}  // namespace dotbench::bench::files
