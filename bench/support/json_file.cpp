#include "support/json_file.hpp"

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <set>
#include <tuple>
#include <utility>

#include "support/bounded_json.hpp"
#include "support/host_limits.hpp"
#include "support/text.hpp"

namespace dotbench::bench {
namespace {

using Json = nlohmann::json;

constexpr std::size_t kMostFileBytes = 256 << 20;

std::string start_of(const std::string& path, std::size_t most) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw UsageError(std::strerror(errno));
  std::string text;
  for (char block[1 << 16]; text.size() < most && file.read(block, sizeof block).gcount() > 0;)
    text.append(block, file.gcount());
  return text;
}

}  // namespace

Json read_json_file(const std::string& path) {
  if (std::error_code error; std::filesystem::is_directory(path, error))
    throw UsageError("this is a folder");
  const std::string text = start_of(path, kMostFileBytes + 1);
  if (text.size() > kMostFileBytes)
    throw UsageError("it is larger than the limit of " + format_bytes(kMostFileBytes));
  return parse_json(text, free_host_bytes());
}

bool may_replace(const std::string& path) {
  std::error_code error;
  if (!std::filesystem::is_regular_file(path, error) || std::filesystem::is_empty(path, error))
    return true;
  if (!std::ifstream(path)) return false;
  const std::string start = start_of(path, 1 << 18);
  if (start.rfind("// Written by `dotbench tune`.", 0) == 0) return true;
  std::set<std::pair<int, std::string>> keys;
  const auto note_key = [&](int depth, Json::parse_event_t event, Json& value) {
    if (event == Json::parse_event_t::key) keys.emplace(depth, value.get<std::string>());
    return event != Json::parse_event_t::value && event != Json::parse_event_t::object_end;
  };
  std::ignore = Json::parse(start, note_key, false);  // It stops where `start` is cut off.
  const auto has = [&](int depth, const char* key) { return keys.count({depth, key}) != 0; };
  const bool of_check =
      has(1, "results") && has(3, "case") && has(3, "variant") && has(3, "status");
  return of_check || (has(1, "context") && has(2, "dotbench_format")) || has(1, "leaves_buffer") ||
         has(1, "dotbench_tree_format") || has(1, "dotbench_comparison_format");
}

}  // namespace dotbench::bench
