#include "inputs/files/text_layout.hpp"

#include "support/errors.hpp"

namespace dotbench::bench::files {
namespace {

// Such as 1.O, $5, NA or "about 1.5". A date, a time and a name such as x1 or "Run 3" do not.
bool resembles_a_number(std::string_view field) {
  return is_number(field) || marks_a_missing_value(field) ||
         match(field,
               R"((?!\d+(:|([-/])\w+\2)\d)[^A-Za-z\d]*\d|.*[ \t=][+-]?\d*[.,]\d+(e[+-]?\d+)?$)") >
             0;
}

// A column of labels holds no number and mostly words, in the rows that are as wide as the last.
// Returns which columns hold a number, if the table has such labels.
std::vector<bool> find_label_columns(TextLayout& layout) {
  Line line;
  Line last;
  for (LineReader lines = layout.data; lines.next(line);) last = line;
  Fields fields;
  const auto is_row = [&] { return std::any_of(fields.begin(), fields.end(), is_number); };
  char separator = kBlanks;
  for (const char candidate : {';', '\t', ',', kBlanks}) {
    split_fields(last.text, separator = candidate, fields);
    if (fields.size() > 1 && is_row()) break;
  }
  std::vector<bool> has_number(fields.size());
  std::vector<Index> words(fields.size());
  Index rows = 0;
  for (LineReader lines = layout.data; lines.next(line);) {
    split_fields(line.text, separator, fields);
    if (fields.size() != words.size() && holds_only_numbers(line.text) &&
        !count_from_zero(fields)) {
      return {};
    }
    if (fields.size() != words.size() || !is_row()) continue;
    ++rows;
    for (std::size_t f = 0; f < fields.size(); ++f) {
      if (has_number[f] || fields[f].empty()) continue;
      has_number[f] = is_number(fields[f]);
      if (rows < 1000) words[f] += resembles_a_number(fields[f]) ? -1 : 1;
    }
    if (std::count(has_number.begin(), has_number.end(), false) == 0) return {};
  }
  std::vector<bool> labels(words.size());
  // Between blanks, a later word may be part of a number, as in 1 + 2i, and "Run 3" is a title.
  const std::size_t candidates = separator != kBlanks ? words.size() : words.size() > 2 ? 1 : 0;
  for (std::size_t f = 0; f < candidates; ++f)
    labels[f] =
        (rows > 1 || (separator != kBlanks && last.number > 2)) && !has_number[f] && words[f] > 0;
  if (std::count(labels.begin(), labels.end(), true) == 0) return {};
  layout.labels = std::move(labels);
  layout.separator = separator;
  return has_number;
}

// pandas heads a frame without column names ",0,1,2", and labels its rows with words or from 0.
bool numbers_the_columns(const Line& line, LineReader below) {
  const std::string_view text = line.text.substr(starts_with(line.text, "\"\"") ? 2 : 0);
  Line next;
  if (!(holds(text.substr(0, 1), ",;\t") || starts_with(text, "   ")) ||
      !count_from_zero(fields_of(text, kAnySeparator)) || !below.next(next) ||
      next.text[0] == text[0]) {
    return false;
  }
  const Fields row = fields_of(next.text, text[0]);
  return row.size() > 1 && (row[0] == "0" || !resembles_a_number(row[0]));
}

[[noreturn]] void fail_without_numbers(std::string_view text) {
  Line line;
  for (LineReader lines(text); lines.next(line);) {
    const Fields fields = fields_of(line.text, kAnySeparator);
    const auto odd = std::find_if_not(fields.begin(), fields.end(), is_number);
    if (odd != fields.end() && std::any_of(fields.begin(), fields.end(), resembles_a_number))
      fail_at(line, why_not_a_number(*odd) + ", and no line holds only numbers");
  }
  throw UsageError("the file holds no numbers");
}

void reject_a_broken_row(const TextLayout& layout, const Line& header, std::size_t width) {
  const Fields all =
      width > 1 ? fields_of(header.text, layout.separator) : Fields{trimmed(header.text, " \t,;")};
  Fields names;
  for (std::size_t f = 0; f < all.size(); ++f) {
    if (all.size() != width || !layout.is_label(f)) names.push_back(all[f]);
  }
  const std::size_t numbers = std::count_if(names.begin(), names.end(), resembles_a_number);
  const auto odd = std::find_if_not(names.begin(), names.end(), is_number);
  if (numbers == 0 || odd == names.end()) return;
  const Fields words = fields_of(names[0], kAnySeparator);
  const bool stands_apart = layout.first.number > header.number + 1 && !words.empty() &&
                            !resembles_a_number(words[0]) && !marks_a_missing_value(*odd);
  if (stands_apart || (all.size() != width && 2 * numbers < names.size())) return;
  fail_at(header, why_not_a_number(*odd) + ". If this line is a title, start it with #.");
}

void reject_an_empty_column(const TextLayout& layout, const Line& header) {
  const char last = trimmed(layout.first.text, " ").back();
  const char separator = holds({&last, 1}, ",;\t") ? last : layout.separator;
  const Fields names = fields_of(header.text, separator);
  const Fields values = fields_of(layout.first.text, separator);
  for (std::size_t f = 0; f < names.size() && names.size() == values.size(); ++f) {
    if (values[f].empty() && !names[f].empty() && !layout.is_label(f))
      fail_at(layout.first, "the column " + excerpt(names[f]) + " has no value: it is missing");
  }
}

// Data frames write and print their row labels under no name. R's tables quote them.
bool lacks_name_of_labels(std::string_view header, std::string_view row) {
  return (header[0] == '"' && match(row, R"("[^"]*"[^"]*\w[^"]*$)") > 0) || header[0] == '\t' ||
         (header.size() == row.size() && header.find_first_not_of(' ') > row.find(' '));
}

}  // namespace

bool count_from_zero(const Fields& names) {
  std::size_t next = 0;
  return std::all_of(names.begin(), names.end(),
                     [&](auto name) { return name == std::to_string(next++); });
}

TextLayout find_layout(std::string_view text, const ReadOptions& options) {
  TextLayout layout{LineReader(text)};
  const std::vector<bool> has_number = find_label_columns(layout);
  const auto is_row = [&](std::string_view line) {
    if (has_number.empty()) return holds_only_numbers(line);
    const Fields fields = fields_of(line, layout.separator);
    return std::equal(fields.begin(), fields.end(), has_number.begin(), has_number.end(),
                      [](auto field, bool needed) { return !needed || is_number(field); });
  };
  for (LineReader lines = layout.data;; layout.data = lines, layout.header = layout.first) {
    if (!lines.next(layout.first)) fail_without_numbers(text);
    if (is_row(layout.first.text) && !numbers_the_columns(layout.first, lines)) break;
  }
  choose_dialect(layout, options);
  if (!layout.header) return layout;
  const std::size_t width = fields_of(layout.first.text, layout.separator).size();
  if (!numbers_the_columns(*layout.header, layout.data))
    reject_a_broken_row(layout, *layout.header, width);
  reject_an_empty_column(layout, *layout.header);
  Fields& names = layout.names = fields_of(layout.header->text, layout.separator);
  if (names.size() + 1 == width && lacks_name_of_labels(layout.header->text, layout.first.text))
    names.insert(names.begin(), "");
  if (names.size() != width) names.clear();
  if (names.size() > 1 && names[0].empty()) {
    layout.labels.resize(width);
    layout.labels[0] = true;
  }
  return layout;
}

}  // namespace dotbench::bench::files
