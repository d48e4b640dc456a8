#include "cases/files/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "cases/files/number_text.hpp"
#include "cases/files/text_dialect.hpp"
#include "cases/usage_error.hpp"

namespace dotbench::bench::files {
namespace {

using Fields = std::vector<std::string_view>;

bool is_number(std::string_view field) {
  return parse_number(field, Scalar::f64, '.') || parse_number(field, Scalar::f64, ',');
}

bool resembles_a_number(std::string_view field) {
  const std::size_t first = field.find_first_not_of("+-.,(\"'$<>~=");
  return is_number(field) || marks_a_missing_value(field) ||
         (first != std::string_view::npos && is_digit(field[first]));
}

// The lines above the numbers.
struct Preamble {
  LineReader data;
  std::optional<Line> header;  // The last of them.
};

Preamble read_preamble(std::string_view text) {
  Preamble preamble{LineReader(text), std::nullopt};
  std::optional<Line> first;
  Fields fields;
  Line line;
  for (LineReader reader = preamble.data; reader.next(line); preamble.data = reader) {
    split_fields(line.text, kAnySeparator, fields);
    const auto is_empty_or_number = [](auto field) { return field.empty() || is_number(field); };
    if (!fields.empty() && std::all_of(fields.begin(), fields.end(), is_empty_or_number)) {
      return preamble;
    }
    if (!first) {
      const auto odd = std::find_if_not(fields.begin(), fields.end(), is_empty_or_number);
      if (std::any_of(fields.begin(), fields.end(), resembles_a_number)) {
        first = Line{line.number, line.raw, *odd};
      }
    }
    preamble.header = line;
  }
  if (first)
    fail_at(*first, excerpt(first->text) + " is not a number, and no line holds only numbers");
  throw UsageError("the file holds no numbers");
}

// A first row with a slip in it must not be passed over as a title.
void reject_a_broken_row(const Line& header, const Line& first_row, char separator,
                         std::size_t columns) {
  Fields fields;
  split_fields(header.text, separator, fields);
  const auto numbers = std::count_if(fields.begin(), fields.end(), resembles_a_number);
  if (numbers == 0) return;
  const auto odd = std::find_if_not(fields.begin(), fields.end(), is_number);
  if (odd == fields.end()) return;
  const bool stands_apart = first_row.number > header.number + 1 && !resembles_a_number(fields[0]);
  const bool mostly_numbers = 2 * static_cast<std::size_t>(numbers) > fields.size();
  if (stands_apart || (fields.size() != columns && !mostly_numbers)) return;
  fail_at(header, excerpt(*odd) + " is not a number. If this line is a title, start it with #.");
}

// Data frames write their row labels under an empty name.
bool has_row_labels(const Line& header, char separator, std::size_t columns) {
  Fields names;
  split_fields(header.text, separator, names);
  const bool after_a_tab = separator == kBlanks && header.raw[0] == '\t';
  if (after_a_tab) names.insert(names.begin(), "");
  return columns > 1 && names.size() == columns && names[0].empty();
}

class Table {
 public:
  Table(const ReadOptions& options, char mark) : options_(options), mark_(mark) {}

  void add(std::string_view field, const Line& line) {
    const Element element = options_.element;
    const std::optional<ParsedNumber> number = parse_number(field, element.scalar, mark_);
    if (!number) fail_at(line, why_not_a_number(field));
    if (number->is_complex && element.parts == 1) {
      fail_at(line, excerpt(field) + " is a complex number. Pass --type c64 or c128.");
    }
    has_complex_ = has_complex_ || number->is_complex;
    if (size_ + element.bytes() > bytes_.size()) grow();
    for (int part = 0; part < element.parts; ++part, size_ += scalar_bytes_) {
      if (!store(element.scalar, number->parts[part], &bytes_[size_])) {
        fail_at(line, fmt::format("{} does not fit {}", excerpt(field), element.name()));
      }
    }
  }

  Contents finish(Index rows, Index columns) && {
    Contents contents;
    if (options_.element.parts == 2 && !has_complex_) {
      pair_up(columns == 1 ? rows : columns);
      contents.notes.emplace_back("took each two numbers as a real and an imaginary part");
    }
    bytes_.resize(size_);
    contents.bytes = std::move(bytes_);
    contents.shape = {rows, columns};
    if (rows == 1 || columns == 1) contents.shape = {rows * columns};
    return contents;
  }

 private:
  void grow() {
    const std::size_t count = size_ / options_.element.bytes();
    require_room(count + 1, options_);
    bytes_.resize(size_ + std::min(std::max(count, std::size_t{64}), std::size_t{1} << 16U) *
                              options_.element.bytes());
  }

  // Drops the zero imaginary parts that add() gave to plain numbers.
  void pair_up(Index& numbers) {
    if (numbers % 2 != 0) {
      throw UsageError(fmt::format(
          "{} numbers do not pair up as real and imaginary parts. Write complex numbers as 1+2j, "
          "or in two columns.",
          numbers));
    }
    numbers /= 2;
    size_ /= 2;
    for (std::size_t at = 0; at < size_; at += scalar_bytes_) {
      std::memmove(&bytes_[at], &bytes_[2 * at], scalar_bytes_);
    }
  }

  std::string why_not_a_number(std::string_view field) const {
    if (field.empty()) return "a value is missing";
    if (marks_a_missing_value(field)) return excerpt(field) + " marks a missing value";
    if (field.size() > kMaxNumberLength) {
      return fmt::format("{} is longer than {} characters", excerpt(field), kMaxNumberLength);
    }
    if (is_number(field)) {
      return fmt::format("{} has a decimal {}, but this file is read with decimal {}s",
                         excerpt(field), mark_ == '.' ? "comma" : "point",
                         mark_ == '.' ? "point" : "comma");
    }
    const bool grouped = field.find_first_not_of("+-0123456789.,_'") == std::string_view::npos &&
                         field.size() > 4 && is_digit(field.back());
    return excerpt(field) + " is not a number" +
           (grouped ? ". If its digits are grouped, save the file without grouping." : "");
  }

  ReadOptions options_;
  char mark_;
  std::size_t scalar_bytes_ = options_.element.scalar_bytes();
  std::vector<std::byte> bytes_;
  std::size_t size_ = 0;
  bool has_complex_ = false;
};

}  // namespace

Contents read_text(std::string text, const ReadOptions& options) {
  normalize_text(text);
  const Preamble preamble = read_preamble(text);
  const Dialect dialect = detect_dialect(preamble.data, preamble.header, options);

  Line first;
  Fields fields;
  LineReader(preamble.data).next(first);
  split_fields(first.text, dialect.separator, fields);
  const std::size_t width = fields.size();
  // A spreadsheet's table need not start in its first column.
  const auto is_empty = [](std::string_view field) { return field.empty(); };
  const std::size_t margin =
      std::find_if_not(fields.begin(), fields.end(), is_empty) - fields.begin();
  bool labelled = false;
  if (preamble.header) {
    reject_a_broken_row(*preamble.header, first, dialect.separator, width);
    labelled = margin == 0 && has_row_labels(*preamble.header, dialect.separator, width);
  }
  const std::size_t skipped = labelled ? 1 : margin;

  Table table(options, dialect.decimal_mark);
  Index rows = 0;
  Line line;
  for (LineReader reader = preamble.data; reader.next(line); ++rows) {
    split_fields(line.text, dialect.separator, fields);
    if (fields.empty() && line.text.size() > 2) {  // A row of quoted empty cells.
      --rows;
      continue;
    }
    for (std::size_t f = skipped; f < fields.size(); ++f) table.add(fields[f], line);
    const std::size_t present = std::min(margin, fields.size());
    if (!std::all_of(fields.begin(), fields.begin() + present, is_empty)) {
      fail_at(first, fmt::format("a value is missing, which line {} has", line.number));
    }
    if (fields.size() != width) {
      fail_at(line, fmt::format("this row has {} value{}, but line {} has {}", fields.size(),
                                fields.size() == 1 ? "" : "s", first.number, width));
    }
  }
  if (width == skipped) throw UsageError("the file holds no numbers");

  Contents contents = std::move(table).finish(rows, static_cast<Index>(width - skipped));
  if (preamble.header) {
    split_fields(preamble.header->text, dialect.separator, fields);
    contents.has_column_names = fields.size() == width;
    contents.notes.push_back(fmt::format("passed over the text above line {}", first.number));
  }
  if (labelled) contents.notes.emplace_back("took the unnamed first column as row labels");
  if (dialect.decimal_mark == ',') contents.notes.emplace_back("read decimal commas");
  return contents;
}

}  // namespace dotbench::bench::files
