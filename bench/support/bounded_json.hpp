// JSON from outside, which must not exhaust the memory or the stack.
#pragma once

#include <cstddef>
#include <exception>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

namespace dotbench::bench {

// Throws UsageError if it is no JSON, is nested too deeply, or would take over `most_bytes` to
// hold.
nlohmann::json parse_json(std::string_view text, std::size_t most_bytes);

// Throws UsageError if JSON may not be nested so deep.
void require_shallow(int depth);

// The library's message without its number, short and safe to print.
std::string reason_of(const std::exception& json_error);

}  // namespace dotbench::bench
