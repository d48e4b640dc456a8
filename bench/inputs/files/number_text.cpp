#include "inputs/files/number_text.hpp"

#include <cfenv>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <limits>

namespace dotbench::bench::files {
namespace {

constexpr char lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c + 'a' - 'A') : c; }
constexpr bool is_sign(char c) { return c == '+' || c == '-'; }

// An unsigned number in C's spelling.
class Spelling {
 public:
  Spelling(std::string_view text, char mark) {
    hex_ = text.size() > 2 && text[0] == '0' && lower(text[1]) == 'x';
    for (std::size_t i = 0; i < text.size(); ++i) {
      char c = text[i];
      if (!is_digit(c)) {
        if (c == '.' || c == ',') c = c == mark ? '.' : '?';
        if (!hex_ && lower(c) == 'd' && i > 0 && lower(text[i - 1]) != 'n') c = 'e';
        if (is_sign(c) && is_bare_exponent(text, i, mark)) chars_[size_++] = 'e';
      }
      chars_[size_++] = c;
    }
    chars_[size_] = '\0';
  }

  std::optional<long double> to_nearest_double() const {
    double value = 0;
    if (!hex_) {
      const auto [stop, error] = std::from_chars(chars_, chars_ + size_, value);
      if (stop != chars_ + size_) return std::nullopt;
      if (error == std::errc{}) return value;
    }
    char* stop = nullptr;
    value = std::strtod(chars_, &stop);
    if (stop != chars_ + size_) return std::nullopt;
    return std::isinf(value) ? std::numeric_limits<long double>::max() : value;
  }

  // The double below the number or the one above it, whichever is odd. It lies on the same side of
  // every tie of a narrower format as the number itself.
  double to_odd_double() const {
    const int mode = std::fegetround();
    std::fesetround(FE_DOWNWARD);
    const double below = std::strtod(chars_, nullptr);
    std::fesetround(FE_UPWARD);
    const double above = std::strtod(chars_, nullptr);
    std::fesetround(mode);
    return (detail::bit_cast<std::uint64_t>(below) & 1U) != 0 ? below : above;
  }

 private:
  // Fortran drops the E of a three-digit exponent: 0.15-309.
  bool is_bare_exponent(std::string_view text, std::size_t sign, char mark) const {
    return !hex_ && sign > 2 && text[1] == mark && is_digit(text[sign - 1]) &&
           text.size() == sign + 4 && text[sign + 1] >= '1' && text[sign + 1] <= '3';
  }

  char chars_[kMaxNumberLength + 2];
  std::size_t size_ = 0;
  bool hex_ = false;
};

// A tie of float or of a 16-bit format has at most 25 significant bits.
bool may_be_a_narrow_tie(double value) {
  return value != 0 && (detail::bit_cast<std::uint64_t>(value) & ((1U << 28U) - 1)) == 0;
}

// With so few digits and no exponent, a number that is not a tie is too far away to round to one.
bool is_short_and_plain(std::string_view text) {
  return text.size() <= 7 && text.find_first_not_of("0123456789.,") == std::string_view::npos;
}

std::optional<ParsedNumber> complex_of(std::string_view re, std::string_view im, Scalar scalar,
                                       char mark) {
  const auto real = parse_real(re, scalar, mark);
  const auto imaginary = parse_real(im, scalar, mark);
  if (!real || !imaginary) return std::nullopt;
  return ParsedNumber{{*real, *imaginary}, true};
}

std::string_view without_spaces(std::string_view text) {
  while (!text.empty() && text.front() == ' ') text.remove_prefix(1);
  while (!text.empty() && text.back() == ' ') text.remove_suffix(1);
  return text;
}

}  // namespace

std::optional<long double> parse_real(std::string_view text, Scalar scalar, char mark) {
  const bool negative = !text.empty() && text[0] == '-';
  if (!text.empty() && is_sign(text[0])) text.remove_prefix(1);
  if (text.empty() || text.size() > kMaxNumberLength || is_sign(text[0])) return std::nullopt;

  const bool narrow = scalar == Scalar::f32 || scalar == Scalar::f16 || scalar == Scalar::bf16;
  if (mark == '.') {  // Most numbers are in C's spelling already.
    double plain = 0;
    const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), plain);
    const bool whole = error == std::errc{} && stop == text.data() + text.size();
    if (whole && !(narrow && may_be_a_narrow_tie(plain))) return negative ? -plain : plain;
  }

  const Spelling spelling(text, mark);
  std::optional<long double> value = spelling.to_nearest_double();
  if (!value) return std::nullopt;
  if (narrow && *value < 0x1p200L && may_be_a_narrow_tie(static_cast<double>(*value)) &&
      !is_short_and_plain(text)) {
    value = spelling.to_odd_double();
  }
  return negative ? -*value : *value;
}

std::optional<ParsedNumber> parse_number(std::string_view text, Scalar scalar, char mark) {
  if (const auto real = parse_real(text, scalar, mark)) return ParsedNumber{{*real, 0}, false};
  if (text.size() < 2 || text.size() > 2 * kMaxNumberLength) return std::nullopt;

  if (text.front() == '(' && text.back() == ')') {
    text = without_spaces(text.substr(1, text.size() - 2));
    const std::size_t comma = text.find(',');
    if (comma != std::string_view::npos && mark == '.') {
      return complex_of(without_spaces(text.substr(0, comma)),
                        without_spaces(text.substr(comma + 1)), scalar, mark);
    }
  }
  const std::size_t start = imaginary_part_start(text);
  if (start == std::string_view::npos) return std::nullopt;
  text.remove_suffix(1);
  return complex_of(start == 0 ? "0" : text.substr(0, start), text.substr(start), scalar, mark);
}

std::size_t imaginary_part_start(std::string_view text) {
  if (text.size() < 2 || (lower(text.back()) != 'j' && lower(text.back()) != 'i')) {
    return std::string_view::npos;
  }
  for (std::size_t sign = text.size() - 1; sign > 0; --sign) {
    const char before = lower(text[sign - 1]);
    if (is_sign(text[sign]) && before != 'e' && before != 'd' && before != 'p') return sign;
  }
  return 0;
}

}  // namespace dotbench::bench::files
