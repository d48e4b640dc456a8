#include "inputs/files/number_text.hpp"

#include <cfenv>
#include <cfloat>
#include <charconv>
#include <cmath>
#include <cstdlib>

#include "inputs/files/text_lines.hpp"

namespace dotbench::bench::files {
namespace {

constexpr char lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c + 'a' - 'A') : c; }
constexpr bool is_sign(char c) { return c == '+' || c == '-'; }

// Of an unsigned number.
std::string in_c_spelling(std::string_view text, char mark) {
  const bool hex = text.size() > 2 && text[0] == '0' && lower(text[1]) == 'x';
  std::string spelled;
  for (std::size_t i = 0; i < text.size(); ++i) {
    char c = text[i];
    if (c == '.' || c == ',') c = c == mark ? '.' : '?';
    if (!hex && lower(c) == 'd' && i > 0 && lower(text[i - 1]) != 'n') c = 'e';
    // Fortran drops the E of a three-digit exponent: 0.15-309.
    if (is_sign(c) && i > 2 && text[1] == mark && is_digit(text[i - 1]) && text.size() == i + 4 &&
        text[i + 1] >= '1' && text[i + 1] <= '3') {
      spelled += 'e';
    }
    spelled += c;
  }
  return spelled;
}

// The double below the number or the one above it, whichever is odd. It lies on the same side of
// every tie of a narrower format as the number itself.
double to_odd_double(const char* text) {
  const int mode = std::fegetround();
  std::fesetround(FE_DOWNWARD);
  const double below = std::strtod(text, nullptr);
  std::fesetround(FE_UPWARD);
  const double above = std::strtod(text, nullptr);
  std::fesetround(mode);
  return (detail::bit_cast<std::uint64_t>(below) & 1U) != 0 ? below : above;
}

// A tie of float or of a 16-bit format has at most 25 significant bits.
bool may_be_a_narrow_tie(double value) {
  return value != 0 && (detail::bit_cast<std::uint64_t>(value) & ((1U << 28U) - 1)) == 0;
}

// With so few digits and no exponent, a number that is not a tie is too far away to round to one.
bool is_short_and_plain(std::string_view text) {
  return text.size() <= 7 && text.find_first_not_of("0123456789.,") == kNone;
}

std::optional<ParsedNumber> complex_of(std::string_view re, std::string_view im, Scalar scalar,
                                       char mark) {
  const auto real = parse_real(re, scalar, mark);
  const auto imaginary = parse_real(im, scalar, mark);
  if (!real || !imaginary) return std::nullopt;
  return ParsedNumber{{*real, *imaginary}, true};
}

}  // namespace

std::optional<long double> parse_real(std::string_view text, Scalar scalar, char mark) {
  const bool negative = !text.empty() && text[0] == '-';
  if (!text.empty() && is_sign(text[0])) text.remove_prefix(1);
  if (text.empty() || text.size() > kMaxNumberLength || is_sign(text[0])) return std::nullopt;

  double value = 0;
  const auto reads_plainly = [&](std::string_view digits) {
    const auto [stop, error] = std::from_chars(digits.begin(), digits.end(), value);
    return error == std::errc{} && stop == digits.end();
  };
  if (mark != '.' || !reads_plainly(text)) {  // Most numbers are in C's spelling already.
    const std::string spelled = in_c_spelling(text, mark);
    if (!reads_plainly(spelled)) {  // It is hexadecimal, out of range or no number.
      char* stop = nullptr;
      value = std::strtod(spelled.c_str(), &stop);
      if (stop != spelled.data() + spelled.size() || spelled[0] <= ' ') return std::nullopt;
      if (std::isinf(value)) return negative ? -LDBL_MAX : LDBL_MAX;
    }
  }
  const bool narrow = scalar == Scalar::f32 || scalar == Scalar::f16 || scalar == Scalar::bf16;
  if (narrow && value < 0x1p200 && may_be_a_narrow_tie(value) && !is_short_and_plain(text))
    value = to_odd_double(in_c_spelling(text, mark).c_str());
  return negative ? -value : value;
}

std::optional<ParsedNumber> parse_number(std::string_view text, Scalar scalar, char mark) {
  if (const auto real = parse_real(text, scalar, mark)) return ParsedNumber{{*real, 0}, false};
  if (text.size() < 2 || text.size() > 2 * kMaxNumberLength) return std::nullopt;

  if (text.front() == '(' && text.back() == ')') {
    text = trimmed(text.substr(1, text.size() - 2));
    const std::size_t comma = text.find(',');
    if (comma != kNone && mark == '.') {
      return complex_of(trimmed(text.substr(0, comma)), trimmed(text.substr(comma + 1)), scalar,
                        mark);
    }
  }
  const std::size_t start = imaginary_part_start(text);
  if (start == kNone) return std::nullopt;
  text.remove_suffix(1);
  return complex_of(start == 0 ? "0" : text.substr(0, start), text.substr(start), scalar, mark);
}

std::size_t imaginary_part_start(std::string_view text) {
  if (text.size() < 2 || (lower(text.back()) != 'j' && lower(text.back()) != 'i')) {
    return kNone;
  }
  for (std::size_t sign = text.size() - 1; sign > 0; --sign) {
    const char before = lower(text[sign - 1]);
    if (is_sign(text[sign]) && before != 'e' && before != 'd' && before != 'p') return sign;
  }
  return 0;
}

}  // namespace dotbench::bench::files
