#include "inputs/files/text_lines.hpp"

#include <iconv.h>

#include <cctype>
#include <map>
#include <regex>

#include "inputs/files/contents.hpp"
#include "inputs/files/number_text.hpp"
#include "support/errors.hpp"

namespace dotbench::bench::files {
namespace {

constexpr char kDosEndOfFile = '\x1a';
constexpr const char* kSpreadsheetError = "#(N/A|NV\\b|[A-Z/0]{3,}[!?])";

bool is_utf16(std::string_view text) {
  return starts_with(text, "\xff\xfe") || starts_with(text, "\xfe\xff");
}

std::string utf16_to_utf8(std::string text) {
  std::string utf8(text.size() / 2 * 3, '\0');
  char* from = text.data();
  char* to = utf8.data();
  std::size_t unread = text.size();
  std::size_t room = utf8.size();
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  if (reinterpret_cast<std::intptr_t>(converter) == -1) throw UsageError("iconv lacks UTF-16 here");
  iconv(converter, &from, &unread, &to, &room);
  iconv_close(converter);
  if (unread > 0) throw UsageError("this UTF-16 text holds half a character");
  utf8.resize(utf8.size() - room);
  return utf8;
}

// Not iconv's transliteration, which would split 1 234 in two at its no-break space.
void replace_typeset_characters(std::string& text) {
  std::size_t size = 0;
  for (std::size_t at = 0; at < text.size();) {
    const auto take = [&](std::string_view bytes) {
      return text.compare(at, bytes.size(), bytes) == 0 && (at += bytes.size()) > 0;
    };
    if (take("\u2212")) {
      text[size++] = '-';
    } else if (take("\u00a0") || take("\u202f") || take("\u2009")) {
      const bool groups_digits = size > 0 && is_digit(text[size - 1]) && is_digit(text[at]);
      text[size++] = groups_digits ? '_' : ' ';
    } else if (at + 2 < text.size() && take("\xef\xbc")) {
      text[size++] = static_cast<char>(text[at++] - '\x81' + '!');  // Full-width digits and signs.
    } else if (!take("\ufeff")) {
      text[size++] = text[at++];
    }
  }
  text.resize(size);
}

std::string_view without_comment(std::string_view line) {
  const std::string_view start = trimmed(line);
  if (holds(start.substr(0, 1), "%!") || starts_with(start, "```")) return {};
  for (std::size_t at = 0; at < line.size(); ++at) {
    if (at > 0 && !is_blank(line[at - 1])) continue;
    const std::string_view rest = line.substr(at);
    if (rest[0] == '#' ? match(rest, kSpreadsheetError) == 0 : starts_with(rest, "//"))
      return line.substr(0, at);
  }
  return line;
}

// The next position, past any quotes or parentheses that open at `at`.
std::size_t step(std::string_view line, std::size_t at) {
  const char open = line[at];
  const bool in_word = at > 0 && std::isalnum(static_cast<unsigned char>(line[at - 1])) != 0;
  if (open != '(' && ((open != '"' && open != '\'') || in_word)) return at + 1;
  // The search is bounded, so that a line of open brackets costs linear time.
  const std::size_t close =
      line.substr(at + 1, 2 * kMaxNumberLength).find(open == '(' ? ')' : open);
  return close == kNone ? at + 1 : at + close + 2;
}

bool separates(std::string_view line, std::size_t at, char separator) {
  const char c = line[at];
  if (separator == kAnySeparator) return is_blank(c) || c == ',' || c == ';';
  if (separator != kBlanks) return c == separator;
  // No number ends in its decimal comma, so "1,5, 2,5" has two fields.
  return is_blank(c) || (c == ',' && at + 1 < line.size() && is_blank(line[at + 1]));
}

}  // namespace

bool holds(std::string_view text, std::string_view any_of) {
  return std::any_of(any_of.begin(), any_of.end(), [&](char c) { return text.find(c) != kNone; });
}

std::size_t match(std::string_view text, const char* pattern) {
  thread_local std::map<const char*, std::regex> compiled;
  text = text.substr(0, 300);  // The library recurses for each character.
  const std::regex& regex = compiled.try_emplace(pattern, pattern).first->second;
  std::cmatch found;
  std::regex_search(text.begin(), text.end(), found, regex, std::regex_constants::match_continuous);
  return found.length();
}

std::string_view trimmed(std::string_view text, std::string_view from_end) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  return text.substr(0, text.find_last_not_of(from_end) + 1);
}

bool looks_like_text(std::string_view start) {
  return is_utf16(start) || std::none_of(start.begin(), start.end(), [](unsigned char c) {
           return c < '\t' || (c > '\r' && c < ' ' && c != kDosEndOfFile);
         });
}

void normalize_text(std::string& text) {
  if (is_utf16(text)) text = utf16_to_utf8(std::move(text));
  if (!text.empty() && text.back() == kDosEndOfFile) text.pop_back();
  for (std::size_t at = text.find('\r'); at != kNone; at = text.find('\r', at + 1)) {
    if (text[at + 1] != '\n') text[at] = '\n';
  }
  if (holds(text, "\xc2\xe2\xef")) replace_typeset_characters(text);
}

LineReader::LineReader(std::string_view text)
    : rest_(text), may_hold_comments_(holds(text, "#/%!`")) {}

bool LineReader::next(Line& line) {
  for (line.empty_above = 0; !rest_.empty();) {
    std::string_view raw = rest_.substr(0, rest_.find('\n'));
    rest_.remove_prefix(std::min(raw.size() + 1, rest_.size()));
    if (!raw.empty() && raw.back() == '\r') raw.remove_suffix(1);
    line.number = ++number_;
    line.text = may_hold_comments_ ? without_comment(raw) : raw;
    if (line.text.find_first_not_of(" \t,;") != kNone) return true;
    if (line.text.size() == raw.size()) ++line.empty_above;
  }
  return false;
}

void split_fields(std::string_view line, char separator, Fields& fields) {
  fields.clear();
  const bool merges_runs = separator == kBlanks || separator == kAnySeparator;
  if (merges_runs) line = trimmed(line, " \t,;");
  for (std::size_t at = 0; at <= line.size(); ++at) {
    const std::size_t start = at;
    while (at < line.size() && !separates(line, at, separator))
      at = line[at] > '(' ? at + 1 : step(line, at);
    if (at == start && merges_runs) continue;
    const std::string_view field = trimmed(line.substr(start, at - start));
    const bool quoted =
        field.size() >= 2 && (field[0] == '"' || field[0] == '\'') && field.back() == field[0];
    fields.push_back(quoted ? trimmed(field.substr(1, field.size() - 2)) : field);
  }
}

Fields fields_of(std::string_view line, char separator) {
  Fields fields;
  split_fields(line, separator, fields);
  return fields;
}

bool is_number(std::string_view field) {
  return parse_number(field, Scalar::f64, '.') || parse_number(field, Scalar::f64, ',');
}

bool holds_only_numbers(std::string_view line, char separator) {
  Fields fields = fields_of(line, separator);
  fields.erase(std::remove(fields.begin(), fields.end(), ""), fields.end());
  return !fields.empty() && std::all_of(fields.begin(), fields.end(), is_number);
}

bool marks_a_missing_value(std::string_view field) {
  // Fortran prints stars for a number that is too wide.
  return match(field, R"((N/?A|n/?a|<NA>|NULL|null|None|missing|""|--?|[?.]|\*+)$)") > 0 ||
         match(field, kSpreadsheetError) > 0;
}

std::string why_not_a_number(std::string_view field) {
  if (field.empty()) return "a value is missing";
  const std::string shown = excerpt(field);
  if (marks_a_missing_value(field)) return shown + " marks a missing value";
  if (field.size() > kMaxNumberLength)
    return shown + " is longer than " + std::to_string(kMaxNumberLength) + " characters";
  if (is_number(field)) {
    return shown + (holds(field, ",") ? " has a decimal comma, but this file is read with points"
                                      : " has a decimal point, but this file is read with commas");
  }
  if (match(field, R"([+-]?\d{1,3}[.,_' ]\d{3}[\d.,_' ]*$)") == 0)
    return shown + " is not a number";
  return shown + " is not a number. If its digits are grouped, save the file without grouping";
}

void fail_at(const Line& line, const std::string& cause) {
  throw UsageError("line " + std::to_string(line.number) + ": " + cause);
}

}  // namespace dotbench::bench::files
