#include "judge/diagnosis/claim.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "inputs/files/contents.hpp"
#include "inputs/files/number_text.hpp"
#include "inputs/files/printed_digits.hpp"
#include "model/problem.hpp"
#include "support/errors.hpp"

namespace dotbench::bench::diagnosis {
namespace {

// A whole number below 100 is taken at its word: otherwise 0 would pass for 0.4. So is 0.0,
// which is how Python prints zero.
double slack_of(const std::string& text, double value) {
  if (!std::isfinite(value) || text.find_first_of("xX") != std::string::npos) return 0;
  const std::size_t end = std::min(text.find_first_of("eEdD"), text.size());
  const std::size_t point = text.find('.');
  const bool has_exponent = end < text.size();
  const double decimals = point < end ? static_cast<double>(end - point - 1) : 0;
  if (value == 0 && (has_exponent || decimals <= 1)) return 0;
  if (!has_exponent && decimals == 0 && std::fabs(value) < 100) return 0;
  const double exponent = has_exponent ? std::strtod(text.c_str() + end + 1, nullptr) : 0;
  return std::pow(10.0, exponent - decimals) / 2;
}

PrintedNumber parse_printed(const std::string& text, const Problem& problem) {
  const auto wide = files::parse_real(text, Scalar::f64);
  if (!wide) throw UsageError("--got: " + files::excerpt(text) + " is not a number, nor a file");
  const auto printed = static_cast<double>(*wide);
  if (operation(problem.op).gives_index) {
    if (!std::isfinite(printed) || printed != std::floor(printed)) {
      throw UsageError("--got: " + files::excerpt(text) + " is not an index");
    }
    return {printed, printed, 0};
  }
  const auto narrow = static_cast<double>(*files::parse_real(text, natural_scalar(problem.type)));
  const double value = round_to(real_type(problem.type), narrow);
  return {std::isfinite(value) ? value : printed, printed, slack_of(text, printed)};
}

// A complex number such as 1+2j gives two words.
void append_words(const std::string& text, std::vector<std::string>& words) {
  constexpr const char* kSeparators = ",; \t\r\n/()[]";
  for (std::size_t at = text.find_first_not_of(kSeparators); at != std::string::npos;) {
    const std::size_t end = text.find_first_of(kSeparators, at);
    const std::string word = text.substr(at, end - at);
    const std::size_t sign = files::imaginary_part_start(word);
    if (sign == std::string::npos) {
      words.push_back(word);
    } else {
      words.push_back(sign == 0 ? "0" : word.substr(0, sign));
      words.push_back(word.substr(sign, word.size() - sign - 1));
    }
    at = text.find_first_not_of(kSeparators, end);
  }
}

// Among numbers with decimals, a 0.0 or a 2 was rounded as they were.
void share_digits(const std::string* words, Claim& claim) {
  files::PrintedDigits digits;
  for (std::size_t i = 0; i < claim.size(); ++i) digits.add(words[i]);
  if (!digits.look_rounded() || digits.decimals() <= 0) return;
  for (PrintedNumber& number : claim) {
    if (number.slack == 0 && std::isfinite(number.printed))
      number.slack = digits.slack(number.printed);
  }
}

}  // namespace

bool PrintedNumber::matches(double number) const {
  if (std::isnan(value)) return std::isnan(number);
  return number == value || std::fabs(number - printed) <= slack * (1 + 1e-9);
}

double step_of(double value) {
  if (value == 0 || !std::isfinite(value)) return HUGE_VAL;
  double step = ulp_of(value, format_of(Type::f64));
  while (std::fmod(value, 2 * step) == 0) step *= 2;
  return step;
}

std::vector<Claim> parse_claims(const std::vector<std::string>& texts, const Problem& problem) {
  if (texts.empty()) return {};
  std::vector<std::string> words;
  for (const std::string& text : texts) append_words(text, words);
  const auto entries = static_cast<std::size_t>(result_entries(problem));
  if (words.empty() || entries == 0 || words.size() % entries != 0) {
    throw UsageError(fmt::format(
        "--got: a result here has {} number{}, and {} were given. Write a matrix row by row, and a "
        "complex number as two.{}",
        entries, entries == 1 ? "" : "s", words.size(),
        problem.pattern && problem.pattern->is_by_index() ? " Or pass --outputs or --base." : ""));
  }
  std::vector<Claim> claims(words.size() / entries);
  for (std::size_t i = 0; i < words.size(); ++i) {
    claims[i / entries].push_back(parse_printed(words[i], problem));
  }
  for (std::size_t c = 0; c < claims.size(); ++c) share_digits(&words[c * entries], claims[c]);
  return claims;
}

std::optional<Claim> stored_in(Type format, Claim claim, double ulps) {
  for (PrintedNumber& number : claim) {
    const double narrow = round_to(format, number.value);
    if (!number.matches(narrow)) return std::nullopt;
    if (!std::isfinite(narrow)) continue;
    const double ulp = ulp_of(narrow, format_of(format));
    if (2 * number.slack < ulp)
      number = {narrow, narrow, 0};  // The digits tell which number it is.
    number.slack += ulps * ulp;
    number.step = ulp;
  }
  return claim;
}

Values values_of(const Claim& claim) {
  Values values;
  for (const PrintedNumber& number : claim) values.push_back(number.value);
  return values;
}

}  // namespace dotbench::bench::diagnosis
