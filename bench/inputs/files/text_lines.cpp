#include "inputs/files/text_lines.hpp"

#include <iconv.h>

#include <algorithm>

#include "inputs/files/number_text.hpp"
#include "support/errors.hpp"

namespace dotbench::bench::files {
namespace {

constexpr auto kNone = std::string_view::npos;
constexpr char kDosEndOfFile = '\x1a';

bool starts_with(std::string_view text, std::string_view prefix) {
  return text.substr(0, prefix.size()) == prefix;
}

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
  std::size_t at = 0;
  const auto take = [&](std::string_view character) {
    const bool found = starts_with(std::string_view(text).substr(at), character);
    if (found) at += character.size();
    return found;
  };
  while (at < text.size()) {
    if ((size == 0 || text[size - 1] == '\n') && take("\ufeff")) continue;
    if (take("\u2212")) {
      text[size++] = '-';
    } else if (take("\u00a0") || take("\u202f") || take("\u2009") || take("\xa0")) {
      const bool groups_digits = size > 0 && is_digit(text[size - 1]) && is_digit(text[at]);
      text[size++] = groups_digits ? '_' : ' ';
    } else if (at + 2 < text.size() && take("\xef\xbc")) {
      text[size++] = static_cast<char>(text[at++] - '\x81' + '!');  // Full-width digits and signs.
    } else {
      text[size++] = text[at++];
    }
  }
  text.resize(size);
}

bool is_spreadsheet_error(std::string_view text) {
  for (const char* error : {"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"}) {
    if (starts_with(text, error)) return true;
  }
  return false;
}

std::string_view without_comment(std::string_view line) {
  bool only_blanks = true;
  for (std::size_t at = 0; at < line.size(); ++at) {
    const char c = line[at];
    if (c == '#' || c == '/') {
      const std::string_view rest = line.substr(at);
      const bool opens = c == '#' ? !is_spreadsheet_error(rest) : starts_with(rest, "//");
      if (opens && (only_blanks || is_blank(line[at - 1]))) return line.substr(0, at);
    }
    if (only_blanks && (c == '%' || c == '!')) return {};
    only_blanks = only_blanks && is_blank(c);
  }
  return line;
}

// Lists and arrays print with brackets around their rows.
std::string_view without_margins(std::string_view line) {
  const auto opens = [](char c) { return is_blank(c) || c == '[' || c == '{'; };
  const auto closes = [](char c) {
    return is_blank(c) || c == ']' || c == '}' || c == ',' || c == ';';
  };
  while (!line.empty() && opens(line.front())) line.remove_prefix(1);
  while (!line.empty() && closes(line.back())) line.remove_suffix(1);
  return line;
}

std::string_view without_blanks(std::string_view field) {
  while (!field.empty() && is_blank(field.front())) field.remove_prefix(1);
  while (!field.empty() && is_blank(field.back())) field.remove_suffix(1);
  return field;
}

std::string_view without_quotes(std::string_view field) {
  const bool quoted =
      field.size() >= 2 && (field[0] == '"' || field[0] == '\'') && field.back() == field[0];
  return quoted ? without_blanks(field.substr(1, field.size() - 2)) : field;
}

// Passes quickly over what can neither separate nor enclose, which is most of a number.
std::size_t skip_plain(std::string_view line, std::size_t at) {
  while (at < line.size() && line[at] > ',' && line[at] != ';') ++at;
  return at;
}

bool separates(std::string_view line, std::size_t at, char separator) {
  const char c = line[at];
  if (separator == kAnySeparator) return is_blank(c) || c == ',' || c == ';';
  if (separator != kBlanks) return c == separator;
  // No number ends in its decimal comma, so "1,5, 2,5" has two fields.
  return is_blank(c) || (c == ',' && at + 1 < line.size() && is_blank(line[at + 1]));
}

}  // namespace

bool looks_like_text(std::string_view start) {
  return is_utf16(start) || std::none_of(start.begin(), start.end(), [](char c) {
           return static_cast<unsigned char>(c) < '\t' ||
                  (c > '\r' && c < ' ' && c != kDosEndOfFile);
         });
}

void normalize_text(std::string& text) {
  if (is_utf16(text)) text = utf16_to_utf8(std::move(text));
  if (!text.empty() && text.back() == kDosEndOfFile) text.pop_back();
  for (std::size_t at = text.find('\r'); at != kNone; at = text.find('\r', at + 1)) {
    if (text[at + 1] != '\n') text[at] = '\n';
  }
  unsigned char all_bits = 0;
  for (const char c : text) all_bits |= static_cast<unsigned char>(c);
  if (all_bits >= 0x80) replace_typeset_characters(text);
}

LineReader::LineReader(std::string_view text)
    : rest_(text),
      may_hold_comments_(text.find('#') != kNone || text.find('/') != kNone ||
                         text.find('%') != kNone || text.find('!') != kNone) {}

bool LineReader::next(Line& line) {
  while (!rest_.empty()) {
    std::string_view raw = rest_.substr(0, rest_.find('\n'));
    rest_.remove_prefix(std::min(raw.size() + 1, rest_.size()));
    if (!raw.empty() && raw.back() == '\r') raw.remove_suffix(1);
    line = {++number_, raw, without_margins(may_hold_comments_ ? without_comment(raw) : raw)};
    if (!line.text.empty()) return true;
  }
  return false;
}

std::size_t skip_enclosed(std::string_view line, std::size_t at) {
  const char open = line[at];
  if (open != '"' && open != '\'' && open != '(') return at;
  // The search is bounded, so that a line of open brackets costs linear time.
  const std::size_t close =
      line.substr(at + 1, 2 * kMaxNumberLength).find(open == '(' ? ')' : open);
  return close == kNone ? at : at + close + 2;
}

void split_fields(std::string_view line, char separator, std::vector<std::string_view>& fields) {
  fields.clear();
  const bool merges_runs = separator == kBlanks || separator == kAnySeparator;
  for (std::size_t at = 0; at < line.size(); ++at) {
    const std::size_t start = at;
    for (at = skip_plain(line, at); at < line.size() && !separates(line, at, separator);) {
      at = skip_plain(line, std::max(at + 1, skip_enclosed(line, at)));
    }
    if (at > start || !merges_runs) {
      fields.push_back(without_quotes(without_blanks(line.substr(start, at - start))));
    }
  }
  while (!fields.empty() && fields.back().empty()) fields.pop_back();
}

bool marks_a_missing_value(std::string_view field) {
  for (const char* mark : {"NA", "N/A", "n/a", "na", "<NA>", "NULL", "null", "None", "missing"}) {
    if (field == mark) return true;
  }
  // Fortran prints stars for a number that is too wide.
  return is_spreadsheet_error(field) || field == "-" || field == "?" ||
         (!field.empty() && field.find_first_not_of('*') == kNone);
}

void fail_at(const Line& line, const std::string& cause) {
  throw UsageError("line " + std::to_string(line.number) + ": " + cause);
}

}  // namespace dotbench::bench::files
