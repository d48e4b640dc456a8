// Numbers and words, to and from text. Every parse_ function throws UsageError.
#pragma once

#include <charconv>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "dotbench/core/portability.hpp"
#include "support/errors.hpp"

namespace dotbench::bench {

using Words = std::vector<std::string>;

// All of the text, and no sign.
template <class Number>
std::optional<Number> read_number(std::string_view text) {
  Number value{};
  const char* end = text.data() + text.size();
  if (text.empty() || text[0] == '-') return std::nullopt;
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (error != std::errc{} || stop != end) return std::nullopt;
  return value;
}

Index parse_size(std::string_view text);     // 1000000, 1e6 or 2^20, and not negative.
Index parse_integer(std::string_view text);  // The same, with an optional sign.
Index parse_integer(std::string_view text, Index least, Index most);
double parse_positive(std::string_view text);
std::size_t parse_bytes(std::string_view text);  // A size, or 512M, 1.5GiB and the like.

std::string format_size(Index size);          // 2^20 where that is exact, else the digits.
std::string format_bytes(std::size_t count);  // 1.5 GiB

// Keeps empty pieces, so that "1,,2" is seen to be malformed.
Words split(std::string_view text, char separator);

// "a, b and c"
std::string listed(Words words, const char* conjunction = "and");

// Empty if it cannot be read.
std::string file_text(const std::string& path);

// A command as a POSIX shell reads it back.
std::string shell_command(const Words& words);

}  // namespace dotbench::bench
