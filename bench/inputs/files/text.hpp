// Tables of numbers in text.
#pragma once

#include <string>

#include "inputs/files/contents.hpp"

namespace dotbench::bench::files {

inline constexpr std::size_t kMaxTextBytes = std::size_t{4} << 30U;

// The shape is rows by columns, or a length for a single row or column. Throws UsageError with the
// line and the cause.
Contents read_text(std::string text, const ReadOptions& options);

}  // namespace dotbench::bench::files
