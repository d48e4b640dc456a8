// How a text file separates its numbers, and what a comma means in it.
#include "inputs/files/text_layout.hpp"

namespace dotbench::bench::files {
namespace {

constexpr const char* kGrouped = R"([+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$)";
constexpr const char* kMayBeDecimal = R"([+-]?\d*,\d[^,]*$)";
// Nobody writes a pair of whole numbers as -0,5 or 1,05 or 1,25E-03.
constexpr const char* kMustBeDecimal = R"(-0,|[+-]?(?!0\d)\d*,(0\d|\d{2,}\D))";
// "Length, m" is the name of one column.
constexpr const char* kSeveralNames = R"(\s*\w, \w\s*$|(?!.*, )[^(]*(\(.*\))?,[^,])";

// What the commas inside a table's fields show.
struct Commas {
  Line line;  // Of the first, and its field.
  std::string_view field;
  bool may_group = true;
  bool may_be_decimal = true;
  bool must_be_decimal = false;
  bool several_fields = false;  // On one line.

  explicit Commas(const TextLayout& layout) {
    Fields fields;
    Line next;
    if (!holds(layout.data.rest(), ",")) return;
    for (LineReader lines = layout.data; (may_group || may_be_decimal) && lines.next(next);) {
      if (next.number > 1000 && !may_group && (must_be_decimal || several_fields)) break;
      split_fields(next.text, layout.separator, fields);
      several_fields = several_fields || fields.size() > 1;
      for (std::size_t f = 0; f < fields.size(); ++f) {
        if (!layout.is_label(f) && !starts_with(fields[f], "(")) see(fields[f], next);
      }
    }
  }

  void see(std::string_view word, const Line& place) {
    may_be_decimal = may_be_decimal && !holds(word, ".");
    if (!holds(word, ",")) return;
    if (field.empty()) line = place;
    if (field.empty()) field = word;
    may_group = may_group && match(word, kGrouped) > 0;
    may_be_decimal = may_be_decimal && match(word, kMayBeDecimal) > 0;
    must_be_decimal = must_be_decimal || match(word, kMustBeDecimal) > 0;
  }

  [[noreturn]] void fail_as_ambiguous() const {
    fail_at(line, excerpt(field) + " is ambiguous: " +
                      (may_group ? "its comma may group thousands. If it does, save the file "
                                   "without grouping. "
                                 : "one number with a decimal comma, or two columns. ") +
                      "Pass --decimal comma if it is a decimal comma, or --decimal point if it "
                      "separates columns.");
  }
};

template <class Test>
bool any_line(LineReader lines, Test test) {
  for (Line line; lines.next(line);) {
    if (test(line.text)) return true;
  }
  return false;
}

bool commas_separate(const TextLayout& layout, const ReadOptions& options) {
  const Commas commas(layout);
  if (commas.field.empty()) {  // Any comma then stands before a blank, as in "1, , 3".
    return fields_of(trimmed(layout.first.text, " \t,"), ',').size() > 1;
  }
  const Fields pieces = fields_of(commas.line.text, ',');
  const auto has_blank = [](auto piece) { return holds(piece, " \t") && !holds(piece, "(,"); };
  if (std::any_of(pieces.begin(), pieces.end(), has_blank)) return false;
  if (holds(commas.line.text, "\"'")) return pieces.size() > 1;
  if (options.decimal != DecimalMark::detect) return options.decimal == DecimalMark::point;
  const bool expects_columns =
      options.expects_matrix || (layout.header && match(layout.header->text, kSeveralNames) > 0);
  const bool is_one_row = pieces.size() > 2 && !holds(trimmed(layout.data.rest(), " \t\r\n"), "\n");
  if (!commas.may_group && !commas.may_be_decimal) return true;
  if (commas.several_fields) commas.fail_as_ambiguous();  // "1,5, 2,5" is two numbers or four.
  if (!commas.may_group && commas.must_be_decimal) return false;
  if (!expects_columns && !is_one_row) commas.fail_as_ambiguous();
  return true;
}

char choose_separator(const TextLayout& layout, const ReadOptions& options) {
  const auto has_semicolon = [](auto line) { return holds(trimmed(line, " \t,;"), ";"); };
  if (holds(layout.data.rest(), ";") && any_line(layout.data, has_semicolon)) return ';';
  if (commas_separate(layout, options)) return ',';
  // With as many tabs in each row, two together enclose an empty cell. Otherwise they only align.
  const auto tabs = [](auto line) { return std::count(line.begin(), line.end(), '\t'); };
  const auto in_first = tabs(layout.first.text);
  const bool is_grid = in_first > 0 && holds_only_numbers(layout.first.text, '\t') &&
                       !any_line(layout.data, [&](auto line) { return tabs(line) != in_first; });
  return is_grid ? '\t' : kBlanks;
}

}  // namespace

void choose_dialect(TextLayout& layout, const ReadOptions& options) {
  if (layout.labels.empty()) layout.separator = choose_separator(layout, options);
  const auto is_clear = [](auto line) { return match(line, R"([^,]* [+-]?\d+,\d[^,.]*$)") == 0; };
  if (layout.is_label(0) && options.decimal != DecimalMark::point && layout.separator == ',' &&
      !(layout.header && holds(layout.header->text, ",")) && !any_line(layout.data, is_clear))
    fail_at(layout.first, "its comma is ambiguous. If it separates columns, pass --decimal point.");
  if (options.decimal == DecimalMark::comma) layout.decimal_mark = ',';
  if (options.decimal != DecimalMark::detect) return;
  const Commas commas(layout);
  if (commas.field.empty()) return;
  if (commas.may_group && layout.separator != ';') commas.fail_as_ambiguous();
  layout.decimal_mark = ',';
}

}  // namespace dotbench::bench::files
