// How a text file separates its numbers, and what a comma means in it.
#pragma once

#include <optional>

#include "inputs/files/contents.hpp"
#include "inputs/files/text_lines.hpp"

namespace dotbench::bench::files {

struct Dialect {
  char separator = kBlanks;
  char decimal_mark = '.';
};

// `data` stands at the first line of numbers, and `header` is the text line just above it. Throws
// if a comma could mean two things that give different numbers.
Dialect detect_dialect(const LineReader& data, const std::optional<Line>& header,
                       const ReadOptions& options);

}  // namespace dotbench::bench::files
