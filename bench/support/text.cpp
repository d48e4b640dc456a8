#include "support/text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <fstream>
#include <sstream>

namespace dotbench::bench {
namespace {

std::optional<Index> read_size(std::string_view text) {
  if (text.substr(0, 2) == "2^") {
    const auto exponent = read_number<int>(text.substr(2));
    if (!exponent || *exponent > 62) return std::nullopt;
    return Index{1} << *exponent;
  }
  if (text.find_first_of("eE") == std::string_view::npos) return read_number<Index>(text);
  const auto value = read_number<double>(text);
  if (!value || !(*value < 0x1p63) || *value != std::floor(*value)) return std::nullopt;
  return static_cast<Index>(*value);
}

std::string shell_quoted(const std::string& word) {
  constexpr const char* kPlain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_@%+=:,./-^";
  if (!word.empty() && word.find_first_not_of(kPlain) == std::string::npos) return word;
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + "'";
}

}  // namespace

Index parse_size(std::string_view text) {
  if (const auto size = read_size(text)) return *size;
  throw UsageError(fmt::format(
      "'{}' is not a size. Write a whole number below 2^63, as 1000000, 1e6 or 2^20.", text));
}

Index parse_integer(std::string_view text) {
  const bool has_sign = !text.empty() && (text[0] == '-' || text[0] == '+');
  const auto size = read_size(text.substr(has_sign ? 1 : 0));
  if (!size) throw UsageError(fmt::format("'{}' is not a whole number below 2^63.", text));
  return text[0] == '-' ? -*size : *size;
}

Index parse_integer(std::string_view text, Index least, Index most) {
  const Index value = parse_integer(text);
  if (value >= least && value <= most) return value;
  throw UsageError(fmt::format("{} is out of range. Use {} to {}.", text, least, most));
}

double parse_positive(std::string_view text) {
  const auto value = read_number<double>(text);
  if (value && *value > 0 && std::isfinite(*value)) return *value;
  throw UsageError(fmt::format("'{}' is not a positive number.", text));
}

std::size_t parse_bytes(std::string_view text) {
  std::string upper(text);
  for (char& c : upper) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  const std::size_t unit_at = std::min(upper.find_first_of("KMGTB "), upper.size());
  const std::string digits = upper.substr(0, unit_at);
  const std::string unit = upper.substr(unit_at + (upper[unit_at] == ' ' ? 1 : 0));
  const auto whole = read_size(digits);
  const double count =
      whole ? static_cast<double>(*whole) : read_number<double>(digits).value_or(0);

  double scale = unit.empty() || unit == "B" ? 1 : 0;
  for (int power = 1; power <= 4; ++power) {
    const std::string prefix(1, "KMGT"[power - 1]);
    if (unit == prefix || unit == prefix + "IB") scale = std::pow(1024, power);
    if (unit == prefix + "B") scale = std::pow(1000, power);
  }
  const double bytes = count * scale;
  if (bytes >= 1 && bytes < 0x1p63) return static_cast<std::size_t>(bytes);
  throw UsageError(
      fmt::format("'{}' is not an amount of memory. Write it as 512M, 1.5GiB or 2^30.", text));
}

std::string format_size(Index size) {
  for (int exponent = 10; exponent < 63; ++exponent) {
    if (size == Index{1} << exponent) return fmt::format("2^{}", exponent);
  }
  return std::to_string(size);
}

std::string format_bytes(std::size_t count) {
  auto bytes = static_cast<double>(count);
  constexpr std::array kUnits = {"bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  std::size_t unit = 0;
  for (; bytes >= 1024 && unit + 1 < kUnits.size(); ++unit) bytes /= 1024;
  return fmt::format("{:.4g} {}", bytes, kUnits[unit]);
}

Words split(std::string_view text, char separator) {
  Words pieces(1);
  for (const char c : text) {
    if (c == separator) {
      pieces.emplace_back();
    } else {
      pieces.back() += c;
    }
  }
  return pieces;
}

std::string listed(Words words, const char* conjunction) {
  if (words.size() < 2) return words.empty() ? "" : words[0];
  const std::string last = words.back();
  words.pop_back();
  return fmt::format("{} {} {}", fmt::join(words, ", "), conjunction, last);
}

std::string file_text(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

std::string shell_command(const Words& words) {
  std::string command;
  for (const std::string& word : words)
    command += (command.empty() ? "" : " ") + shell_quoted(word);
  return command;
}

}  // namespace dotbench::bench
