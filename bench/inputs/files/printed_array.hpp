// Arrays as Python shows them: array([1., 2.], dtype=float32), or tensor([[1., 2.], [3., 4.]]).
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace dotbench::bench::files {

// The same numbers as a plain table, each row on the line where it begins. Nothing for any other
// text. Throws UsageError for an array that was printed only in part.
std::optional<std::string> table_of_printed_array(std::string_view text);

}  // namespace dotbench::bench::files
