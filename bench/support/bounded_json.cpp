#include "support/bounded_json.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "support/errors.hpp"

namespace dotbench::bench {
namespace {

constexpr int kMostDepth = 64;
constexpr std::size_t kBytesForEachValue = 96;

// The library has no limits, and its parser that could be given some takes quadratic time.
void require_bounded(std::string_view text, std::size_t most_bytes) {
  int depth = 0;
  std::size_t values = 0;
  bool in_string = false;
  for (std::size_t at = 0; at < text.size() && depth >= 0; ++at) {
    const char c = text[at];
    if (c == '\\') ++at;
    if (c == '"') in_string = !in_string;
    if (in_string) continue;
    if (c == ']' || c == '}') --depth;
    if (c == '[' || c == '{') require_shallow(++depth);
    if (c == '[' || c == '{' || c == ',' || c == ':') ++values;
  }
  if (values > most_bytes / kBytesForEachValue) {
    throw UsageError(
        fmt::format("its {} values do not fit in {} MiB of memory", values, most_bytes >> 20U));
  }
}

}  // namespace

void require_shallow(int depth) {
  if (depth > kMostDepth)
    throw UsageError(fmt::format("it is nested more than {} deep", kMostDepth));
}

nlohmann::json parse_json(std::string_view text, std::size_t most_bytes) {
  require_bounded(text, most_bytes);
  try {
    return nlohmann::json::parse(text);
  } catch (const nlohmann::json::exception& error) {
    throw UsageError("not JSON: " + reason_of(error));
  }
}

std::string reason_of(const std::exception& json_error) {
  const std::string_view message = json_error.what();
  std::string reason(message.substr(message.find(' ') + 1, 200));
  std::replace_if(
      reason.begin(), reason.end(), [](char c) { return c < ' ' || c > '~'; }, '?');
  return reason;
}

}  // namespace dotbench::bench
