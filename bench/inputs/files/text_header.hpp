// The text around a table's numbers: titles, column names and columns of labels.
#pragma once

#include <optional>
#include <string>

#include "inputs/files/text_lines.hpp"

namespace dotbench::bench::files {

bool is_number(std::string_view field);  // With either decimal mark.

struct Preamble {
  LineReader data;             // At the first line that holds only numbers.
  std::optional<Line> header;  // The line above it.
};

// Nothing if no line holds only numbers.
std::optional<Preamble> find_numbers(std::string_view text);

[[noreturn]] void fail_without_numbers(std::string_view text);

// The table without its columns of words, if it has any. Every line keeps its number.
std::optional<std::string> without_text_columns(std::string_view text);

// Throws if `header` is rather a first row with a slip in it, or names a column that is empty.
void check_header(const Line& header, const Line& first_row, char separator, std::size_t columns);

// Data frames write their row labels under an empty name. R's tables quote them, under no name.
bool has_row_labels(const Line& header, const Line& first_row, char separator, std::size_t columns);

}  // namespace dotbench::bench::files
