// The library's events, unlike its trees, keep each number's digits, so it is rounded only once.
#include <nlohmann/json.hpp>
#include <set>

#include "inputs/files/text.hpp"
#include "inputs/files/text_lines.hpp"
#include "support/bounded_json.hpp"
#include "support/errors.hpp"

namespace dotbench::bench::files {
namespace {

struct JsonLists final : nlohmann::json::json_sax_t {
  ArrayName wanted;
  std::set<std::string> names;
  std::string lists;
  std::string error;
  std::vector<Index> keys;  // Of each open object. In the outermost, only `wanted` counts.
  bool is_wanted = true;
  int depth = 0;

  bool put(const std::string& text) {
    if (is_wanted) lists += text;
    return true;
  }
  bool open(const char* text) {
    require_shallow(++depth);
    return put(text);
  }
  bool close(const char* text) { return put(text) && depth-- > 0; }
  bool null() override { return put("null,"); }
  bool boolean(bool value) override { return put(value ? "1," : "0,"); }
  bool number_integer(std::int64_t n) override { return put((n ? std::to_string(n) : "-0") + ","); }
  bool number_unsigned(std::uint64_t n) override { return put(std::to_string(n) + ","); }
  bool number_float(double /*value*/, const std::string& text) override { return put(text + ","); }
  bool string(std::string& text) override { return put(excerpt(text, kNone) + ","); }
  bool binary(binary_t& /*bytes*/) override { return false; }
  bool start_array(std::size_t /*size*/) override { return open("["); }
  bool end_array() override { return close("],"); }
  bool start_object(std::size_t /*size*/) override {
    keys.push_back(0);
    return open(keys.size() == 1 ? "" : "[");
  }
  // An inner object is a list if its keys count, as pandas writes a column.
  bool key(std::string& name) override {
    if (keys.size() == 1) {
      if (!wanted) wanted = name;
      is_wanted = name == wanted;
      if (names.size() < 1000 || is_wanted) names.insert(name);
    }
    if (!is_wanted || (keys.size() == 1 ? "0" : name) == std::to_string(keys.back()++)) return true;
    throw UsageError("the key " + excerpt(name) + " is repeated, or lies in an inner object");
  }
  bool end_object() override {
    const bool lacks_wanted = keys.back() == 0;
    keys.pop_back();
    is_wanted = is_wanted || keys.empty();
    return close(!keys.empty() ? "]," : lacks_wanted ? "null," : "");
  }
  bool parse_error(std::size_t /*at*/, const std::string& /*token*/,
                   const nlohmann::json::exception& cause) override {
    error = reason_of(cause);
    return false;
  }
};

}  // namespace

std::optional<std::string> lists_of_json(std::string_view text, const ArrayName& name) {
  Line first;
  if (!LineReader(text).next(first) || match(first.text, R"(\s*[[{])") == 0) return std::nullopt;
  text = trimmed(text.substr(first.text.data() - text.data()), " \r\n`");  // Out of a code fence.
  JsonLists json;
  json.wanted = name;
  const bool is_json = nlohmann::json::sax_parse(text, &json, nlohmann::json::input_format_t::json,
                                                 /*strict=*/true, /*ignore_comments=*/true);
  if (!is_json && (json.names.empty() || !holds(text, ":"))) return std::nullopt;
  if (!is_json) throw UsageError("not JSON: " + json.error);
  if (name || !json.names.empty()) choose_array({json.names.begin(), json.names.end()}, name);
  return std::move(json.lists);
}

}  // namespace dotbench::bench::files
