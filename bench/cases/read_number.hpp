// A number from text, for callers that decide themselves what a failure means.
#pragma once

#include <charconv>
#include <optional>
#include <string_view>

namespace dotbench::bench {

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

}  // namespace dotbench::bench
