#include "inputs/files/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "inputs/files/number_text.hpp"
#include "inputs/files/printed_array.hpp"
#include "inputs/files/text_dialect.hpp"
#include "inputs/files/text_header.hpp"
#include "support/errors.hpp"

namespace dotbench::bench::files {
namespace {

using Fields = std::vector<std::string_view>;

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
    digits_.add(field);
    if (options_.keeps_digits) keep_digits(field);
    if (size_ + element.bytes() > bytes_.size()) grow();
    for (int part = 0; part < element.parts; ++part, size_ += scalar_bytes_) {
      if (!store(element.scalar, number->parts[part], &bytes_[size_])) {
        fail_at(line, fmt::format("{} does not fit {}", excerpt(field), element.name()));
      }
    }
  }

  Contents finish(Index rows, Index columns) && {
    Contents contents;
    contents.is_text = true;
    contents.origin.digits = digits_;
    contents.printed = std::move(printed_);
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
  void keep_digits(std::string_view field) {
    std::string& digits = printed_.emplace_back(field);
    std::replace(digits.begin(), digits.end(), mark_, '.');
  }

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
  std::vector<std::string> printed_;
  PrintedDigits digits_;
  std::size_t size_ = 0;
  bool has_complex_ = false;
};

Contents read_table(const Preamble& preamble, const ReadOptions& options) {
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
    check_header(*preamble.header, first, dialect.separator, width);
    labelled = margin == 0 && has_row_labels(*preamble.header, first, dialect.separator, width);
  }
  const std::size_t skipped = labelled ? 1 : margin;

  Table table(options, dialect.decimal_mark);
  Index rows = 0;
  Line line;
  Index last_number = 0;
  const Index first_count = skipped < width && fields[skipped] == "1" ? 1 : 0;
  bool counts_its_rows = width > skipped + 1;
  for (LineReader reader = preamble.data; reader.next(line);) {
    split_fields(line.text, dialect.separator, fields);
    if (fields.empty() && line.text.size() > 2) continue;  // A row of quoted empty cells.
    ++rows;
    last_number = line.number;
    for (std::size_t f = skipped; f < fields.size(); ++f) table.add(fields[f], line);
    const std::size_t present = std::min(margin, fields.size());
    if (!std::all_of(fields.begin(), fields.begin() + present, is_empty)) {
      fail_at(first, fmt::format("a value is missing, which line {} has", line.number));
    }
    if (fields.size() != width) {
      fail_at(line, fmt::format("this row has {} value{}, but line {} has {}", fields.size(),
                                fields.size() == 1 ? "" : "s", first.number, width));
    }
    counts_its_rows = counts_its_rows && fields[skipped] == std::to_string(first_count + rows - 1);
  }
  if (width == skipped) throw UsageError("the file holds no numbers");

  Contents contents = std::move(table).finish(rows, static_cast<Index>(width - skipped));
  if (preamble.header) {
    split_fields(preamble.header->text, dialect.separator, fields);
    contents.has_column_names = fields.size() == width;
    if (contents.has_column_names) contents.first_column_name = fields[skipped];
    contents.notes.push_back(fmt::format("passed over the text above line {}", first.number));
  }
  // The first column of a small matrix may count by chance.
  contents.counts_its_rows = counts_its_rows && rows >= (preamble.header ? 3 : 5);
  const bool has_gaps = last_number - first.number >= rows;
  if (width == 1 && has_gaps) contents.notes.emplace_back("passed over lines without a number");
  if (labelled) contents.notes.emplace_back("took the unnamed first column as row labels");
  if (dialect.decimal_mark == ',') contents.notes.emplace_back("read decimal commas");
  return contents;
}

}  // namespace

Contents read_text(std::string text, const ReadOptions& options) {
  normalize_text(text);
  if (std::optional<std::string> table = table_of_printed_array(text)) {
    Contents contents = read_table({LineReader(*table), std::nullopt}, options);
    contents.notes.emplace_back("read a printed array, which may lack digits that the array had");
    return contents;
  }
  if (const auto preamble = find_numbers(text)) return read_table(*preamble, options);
  const std::optional<std::string> numbers = without_text_columns(text);
  const auto preamble = numbers ? find_numbers(*numbers) : std::nullopt;
  if (!preamble) fail_without_numbers(text);
  Contents contents = read_table(*preamble, options);
  contents.notes.emplace_back("passed over the columns that hold no number");
  return contents;
}

}  // namespace dotbench::bench::files
