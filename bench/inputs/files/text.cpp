#include "inputs/files/text.hpp"

#include <fmt/format.h>

#include <cmath>
#include <cstring>
#include <numeric>

#include "inputs/files/number_text.hpp"
#include "inputs/files/text_layout.hpp"
#include "support/errors.hpp"

namespace dotbench::bench::files {
namespace {

constexpr const char* kTotal = R"(.*(Total|total|TOTAL)|([Ss]um|SUM|All|[Mm]ean|[Aa]verage):?$)";

[[noreturn]] void fail_at_total(const Line& line) {
  fail_at(line, "the row " + excerpt(line.text) +
                    " seems to be a total of the others. Start it with # to leave it out. If it is "
                    "data, save the numbers without labels and column names.");
}

class TableReader {
 public:
  TableReader(std::string_view text, const ReadOptions& options)
      : options_(options), layout_(find_layout(text, options)) {
    split_fields(layout_.first.text, layout_.separator, fields_);
    for (std::size_t f = 0; f < fields_.size(); ++f) {
      if (!layout_.is_label(f) && !fields_[f].empty()) data_.push_back(f);
    }
    if (data_.empty()) throw UsageError("the file holds no numbers");
    width_ = fields_.size();
    // Bare numbers are never taken for totals.
    if (!layout_.labels.empty() || (!layout_.names.empty() && data_.size() > 1))
      sums_.resize(data_.size());
  }

  Contents read(const std::optional<PrintedTable>& printed) && {
    Line line;
    Line last;
    for (LineReader lines = layout_.data;; last = line) {
      const bool more = lines.next(line);
      if (data_.size() == 1 && !printed)
        table_.gaps.insert(table_.gaps.end(), std::min<Index>(line.empty_above, 1000), rows_);
      if (!more) break;
      split_fields(line.text, layout_.separator, fields_);
      if (fields_.size() < 2 || line.text.find_first_not_of("\" \t,;") != kNone) read_row(line);
    }
    if (rows_ > 3 && row_is_total_) fail_at_total(last);
    if (rows_ == 1 && data_.back() - data_[0] >= data_.size()) fail_at(last, "a value is missing");
    if (!printed && !layout_.header && rows_ > 1) question_first_row();
    set_shape(printed ? printed->outer_shape : std::vector<Index>{});
    describe();
    return std::move(table_);
  }

 private:
  void read_row(const Line& line) {
    const std::size_t given = fields_.size();
    fields_.resize(std::max(given, width_));
    row_is_total_ = !sums_.empty() && sums_.back() != 0;
    for (std::size_t f = 0, column = 0; f < fields_.size(); ++f) {
      if (layout_.is_label(f) && match(fields_[f], kTotal) > 0) fail_at_total(line);
      const bool is_data = column < data_.size() && data_[column] == f;
      if (!is_data && (layout_.is_label(f) || fields_[f].empty())) continue;
      if (f >= std::min(given, width_)) {
        if (f < given && !is_number(fields_[f])) fail_at(line, why_not_a_number(fields_[f]));
        fail_at(line, fmt::format("this row has {} value{}, but line {} has {}", given,
                                  given == 1 ? "" : "s", layout_.first.number, width_));
      }
      if (!is_data)
        fail_at(layout_.first, fmt::format("a value is missing, which line {} has", line.number));
      const long double value = add(fields_[f], line);
      if (!sums_.empty()) {
        row_is_total_ =
            row_is_total_ && std::fabs(sums_[column] - value) <= 1e-12 * std::fabs(sums_[column]);
        sums_[column] += value;
      }
      ++column;
    }
    if (rows_ == 0) next_count_ = fields_[data_[0]] == "1" ? 1 : 0;
    counts_its_rows_ = counts_its_rows_ && fields_[data_[0]] == std::to_string(next_count_++);
    ++rows_;
  }

  long double add(std::string_view field, const Line& line) {
    const Element element = options_.element;
    const auto number = parse_number(field, element.scalar, layout_.decimal_mark);
    if (!number) fail_at(line, why_not_a_number(field));
    if (number->is_complex && element.parts == 1)
      fail_at(line, excerpt(field) + " is a complex number. Pass --type c64 or c128.");
    has_complex_ = has_complex_ || number->is_complex;
    table_.origin.digits.add(field);
    if (options_.keeps_digits) {
      std::string& digits = table_.printed.emplace_back(field);
      std::replace(digits.begin(), digits.end(), layout_.decimal_mark, '.');
    }
    std::vector<std::byte>& bytes = table_.bytes;
    if (bytes.size() >= options_.max_bytes)
      require_room(bytes.size() / element.bytes() + 1, options_);
    for (int part = 0; part < element.parts; ++part) {
      bytes.resize(bytes.size() + part_bytes_);
      if (!store(element.scalar, number->parts[part], &bytes[bytes.size() - part_bytes_]))
        fail_at(line, fmt::format("{} does not fit {}", excerpt(field), element.name()));
    }
    return number->parts[0];
  }

  void set_shape(std::vector<Index> shape) {
    if (shape.size() == 1 && layout_.header && shape[0] == rows_ + 1) --shape[0];
    if (shape.empty()) shape = {rows_};
    if (std::accumulate(shape.begin(), shape.end(), Index{1}, std::multiplies<>()) != rows_)
      throw UsageError("a value is missing in an empty list, or a list holds numbers and lists");
    shape.push_back(static_cast<Index>(data_.size()));
    if (shape.size() == 2 && (shape[0] == 1 || shape[1] == 1)) shape = {shape[0] * shape[1]};
    if (options_.element.parts == 2 && !has_complex_) {
      if (shape.back() % 2 != 0)
        throw UsageError("its numbers do not pair up as real and imaginary parts. Write 1+2j.");
      if ((shape.back() /= 2) == 1 && shape.size() > 1) shape.pop_back();
      // Drops the zero imaginary parts that add() gave to plain numbers.
      for (std::size_t at = 0; at < table_.bytes.size() / 2; at += part_bytes_)
        std::memmove(&table_.bytes[at], &table_.bytes[2 * at], part_bytes_);
      table_.bytes.resize(table_.bytes.size() / 2);
      table_.notes.emplace_back("took each two numbers as a real and an imaginary part");
    }
    table_.shape = std::move(shape);
  }

  // pandas writes every float with a point, and between blanks only floats are its likely work.
  void question_first_row() {
    Fields names = fields_of(layout_.first.text, layout_.separator);
    if (layout_.is_label(0)) names.erase(names.begin());
    const auto is_float = [](auto field) { return holds(field, ".,"); };
    if (!count_from_zero(names) ||
        (layout_.separator == kBlanks && !std::all_of(fields_.begin(), fields_.end(), is_float)))
      return;
    table_.doubt_about_first_zero = fmt::format(
        "line {}: {} may be the header that pandas writes. If so, start it with #. If it is data, "
        "write its 0 as 0.0.",
        layout_.first.number, excerpt(layout_.first.text));
    if (width_ > 1) throw UsageError(table_.doubt_about_first_zero);
  }

  void describe() {
    const Fields& names = layout_.names;
    table_.is_text = true;
    table_.has_column_names = !names.empty();
    if (!names.empty()) table_.first_column_name = names[data_[0]];
    for (std::size_t c = 0; c < data_.size() && data_.size() > 2 && !names.empty(); ++c) {
      if (match(names[data_[c]], kTotal) > 0) table_.column_of_totals = names[data_[c]];
    }
    // The first column of a small matrix may count by chance.
    table_.counts_its_rows =
        counts_its_rows_ && data_.size() > 1 && rows_ >= (layout_.header ? 3 : 5);
    std::vector<std::string>& notes = table_.notes;
    if (layout_.header)
      notes.push_back(fmt::format("passed over the text above line {}", layout_.first.number));
    if (table_.has_inner_gap()) notes.emplace_back("passed over lines without a number");
    if (!layout_.labels.empty()) notes.emplace_back("passed over the columns of words or labels");
    if (layout_.decimal_mark == ',') notes.emplace_back("read decimal commas");
  }

  ReadOptions options_;
  TextLayout layout_;
  std::size_t part_bytes_ = options_.element.scalar_bytes();
  Contents table_;
  Fields fields_;                  // Of the latest row.
  std::size_t width_ = 0;          // The fields of the first row.
  std::vector<std::size_t> data_;  // Those that are neither labels nor empty.
  std::vector<long double> sums_;  // Of each of these columns.
  Index rows_ = 0;
  Index next_count_ = 0;
  bool counts_its_rows_ = true;
  bool row_is_total_ = false;
  bool has_complex_ = false;
};

}  // namespace

Contents read_text(std::string text, const ArrayName& name, const ReadOptions& options) {
  normalize_text(text);
  // [1,5, 2,5] would be JSON too.
  const bool has_decimal_commas = options.decimal == DecimalMark::comma && !holds(text, ".\"");
  std::optional<std::string> json = has_decimal_commas ? std::nullopt : lists_of_json(text, name);
  if (!json) reject_array_name(name);
  if (json) text = std::move(*json);
  const std::optional<PrintedTable> printed = table_of_printed_array(text);
  ReadOptions told = options;
  if (json || options.element.is_index() || (printed && printed->commas_separate))
    told.decimal = DecimalMark::point;
  try {
    Contents contents = TableReader(printed ? printed->text : text, told).read(printed);
    if (printed && !json)
      contents.notes.emplace_back("read a printed array, which may lack digits that the array had");
    return contents;
  } catch (const UsageError& error) {  // In JSON, the table's lines are the array's rows.
    if (json && starts_with(error.what(), "line "))
      throw UsageError("row" + std::string(error.what() + 4));
    throw;
  }
}

}  // namespace dotbench::bench::files
