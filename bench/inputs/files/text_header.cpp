#include "inputs/files/text_header.hpp"

#include <algorithm>

#include "inputs/files/contents.hpp"
#include "inputs/files/number_text.hpp"
#include "support/errors.hpp"

namespace dotbench::bench::files {
namespace {

using Fields = std::vector<std::string_view>;

constexpr auto kNone = std::string_view::npos;

bool is_empty_or_number(std::string_view field) { return field.empty() || is_number(field); }

// Such as 1.O, $5, NA, "about 1.5" or "x = [1". A name such as x1 or "Run 3" does not.
bool resembles_a_number(std::string_view field) {
  if (is_number(field) || marks_a_missing_value(field)) return true;
  const auto is_word_or_digit = [](char c) {
    return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
  };
  const auto first = std::find_if(field.begin(), field.end(), is_word_or_digit);
  if (first != field.end() && is_digit(*first)) return true;
  const std::size_t gap = field.find_last_of(" \t=[");
  const std::string_view last = field.substr(gap + 1);
  return gap != kNone && is_number(last) &&
         (field[gap] == '[' || last.find_first_of(".,") != kNone);
}

void reject_a_broken_row(const Line& header, const Line& first_row, char separator,
                         std::size_t columns) {
  Fields fields = {header.text};
  if (columns > 1) split_fields(header.text, separator, fields);
  const auto numbers = std::count_if(fields.begin(), fields.end(), resembles_a_number);
  const auto odd = std::find_if_not(fields.begin(), fields.end(), is_number);
  if (numbers == 0 || odd == fields.end()) return;
  if (marks_a_missing_value(*odd)) fail_at(header, excerpt(*odd) + " marks a missing value");
  Fields words;
  split_fields(header.text, kAnySeparator, words);
  const bool stands_apart =
      first_row.number > header.number + 1 && !words.empty() && !resembles_a_number(words[0]);
  const bool mostly_numbers = 2 * static_cast<std::size_t>(numbers) >= fields.size();
  if (stands_apart || (fields.size() != columns && !mostly_numbers)) return;
  fail_at(header, excerpt(*odd) + " is not a number. If this line is a title, start it with #.");
}

void reject_an_empty_column(const Line& header, const Line& first_row) {
  const char last = first_row.raw[first_row.raw.find_last_not_of(' ')];
  if (last != ',' && last != ';' && last != '\t') return;
  Fields names;
  Fields values;
  split_fields(header.text, last, names);
  split_fields(first_row.text, last, values);
  if (names.size() <= values.size()) return;
  fail_at(first_row, "the column " + excerpt(names[values.size()]) + " has no value");
}

// pandas heads a frame without column names ",0,1,2", and labels its first row 0.
bool numbers_the_columns(const Line& header, const Line& first_row) {
  const std::size_t at = header.raw.substr(0, 2) == "\"\"" ? 2 : 0;
  if (header.raw.find_first_of(",;\t") != at) return false;
  Fields names;
  split_fields(header.raw.substr(at + 1), header.raw[at], names);
  for (std::size_t column = 0; column < names.size(); ++column) {
    if (names[column] != std::to_string(column)) return false;
  }
  Fields values;
  split_fields(first_row.raw, header.raw[at], values);
  return !names.empty() && !values.empty() && values[0] == "0";
}

}  // namespace

bool is_number(std::string_view field) {
  return parse_number(field, Scalar::f64, '.') || parse_number(field, Scalar::f64, ',');
}

std::optional<Preamble> find_numbers(std::string_view text) {
  Preamble preamble{LineReader(text), std::nullopt};
  Fields fields;
  Line line;
  for (LineReader reader = preamble.data; reader.next(line); preamble.data = reader) {
    split_fields(line.text, kAnySeparator, fields);
    if (!fields.empty() && std::all_of(fields.begin(), fields.end(), is_empty_or_number)) {
      Line next;
      if (!LineReader(reader).next(next) || !numbers_the_columns(line, next)) return preamble;
    }
    preamble.header = line;
  }
  return std::nullopt;
}

void fail_without_numbers(std::string_view text) {
  Fields fields;
  Line line;
  for (LineReader reader(text); reader.next(line);) {
    split_fields(line.text, kAnySeparator, fields);
    const auto odd = std::find_if_not(fields.begin(), fields.end(), is_empty_or_number);
    if (odd != fields.end() && std::any_of(fields.begin(), fields.end(), resembles_a_number)) {
      fail_at(line, excerpt(*odd) + " is not a number, and no line holds only numbers");
    }
  }
  throw UsageError("the file holds no numbers");
}

std::optional<std::string> without_text_columns(std::string_view text) {
  Line line;
  Line last;
  Index lines = 0;
  for (LineReader reader(text); reader.next(line); ++lines) last = line;
  const char separator = last.text.find(';') != kNone    ? ';'
                         : last.text.find('\t') != kNone ? '\t'
                                                         : ',';
  Fields fields;
  split_fields(last.text, separator, fields);
  // One row with a word in it is more likely broken than labelled.
  if (lines < 3 || fields.size() < 2) return std::nullopt;
  std::vector<bool> keep(fields.size(), false);
  for (LineReader reader(text); reader.next(line);) {
    split_fields(line.text, separator, fields);
    for (std::size_t f = 0; f < keep.size() && fields.size() == keep.size(); ++f) {
      keep[f] = keep[f] || resembles_a_number(fields[f]);
    }
  }
  if (std::count(keep.begin(), keep.end(), keep[0]) == static_cast<Index>(keep.size())) {
    return std::nullopt;
  }

  std::string kept;
  Index number = 1;
  for (LineReader reader(text); reader.next(line); number = line.number) {
    kept.append(line.number - number, '\n');
    split_fields(line.text, separator, fields);
    if (fields.size() != keep.size()) {
      kept += line.text;
      continue;
    }
    const char* between = "";
    for (std::size_t f = 0; f < keep.size(); ++f) {
      if (!keep[f]) continue;
      kept.append(between).append("\"").append(fields[f]).append("\"");
      between = separator == ',' ? "," : separator == ';' ? ";" : "\t";
    }
  }
  return kept;
}

void check_header(const Line& header, const Line& first_row, char separator, std::size_t columns) {
  if (!numbers_the_columns(header, first_row)) {
    reject_a_broken_row(header, first_row, separator, columns);
  }
  reject_an_empty_column(header, first_row);
}

bool has_row_labels(const Line& header, const Line& first_row, char separator,
                    std::size_t columns) {
  Fields names;
  split_fields(header.text, separator, names);
  const bool only_label_is_quoted =
      first_row.text[0] == '"' &&
      std::count(first_row.text.begin(), first_row.text.end(), '"') == 2;
  if (only_label_is_quoted && header.text[0] == '"' && names.size() + 1 == columns) return true;
  const bool after_a_tab = separator == kBlanks && header.raw[0] == '\t';
  if (after_a_tab) names.insert(names.begin(), "");
  return columns > 1 && names.size() == columns && names[0].empty();
}

}  // namespace dotbench::bench::files
