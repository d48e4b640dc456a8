// A .safetensors file is the length of a JSON header, that header, and the arrays' bytes.
#include <fmt/format.h>

#include <cstring>
#include <nlohmann/json.hpp>

#include "inputs/files/archives.hpp"
#include "support/bounded_json.hpp"
#include "support/errors.hpp"

namespace dotbench::bench::files {
namespace {

using Json = nlohmann::json;

constexpr std::uint64_t kMaxHeaderBytes = 100'000'000;  // The format's own limit.
constexpr std::size_t kMostParsedBytes = std::size_t{512} << 20U;

[[noreturn]] void fail(const std::string& cause) {
  throw UsageError("the .safetensors header is broken: " + cause);
}

NpyHeader header_for(const std::string& dtype) {
  struct Row {
    const char* dtype;
    char kind;
    std::size_t bytes;
  };
  constexpr Row kRows[] = {{"F64", 'f', 8}, {"F32", 'f', 4}, {"F16", 'f', 2}, {"BF16", 'V', 2},
                           {"C64", 'c', 8}, {"I64", 'i', 8}, {"I32", 'i', 4}, {"I16", 'i', 2},
                           {"I8", 'i', 1},  {"U64", 'u', 8}, {"U32", 'u', 4}, {"U16", 'u', 2},
                           {"U8", 'u', 1},  {"BOOL", 'b', 1}};
  for (const Row& row : kRows) {
    if (dtype != row.dtype) continue;
    NpyHeader header;
    header.kind = row.kind;
    header.item_bytes = row.bytes;
    return header;
  }
  throw UsageError(fmt::format("the array's dtype is {}. Save it as F32.", excerpt(dtype)));
}

std::vector<Index> counts_of(const Json& array, const std::string& key) {
  const auto list = array.find(key);
  if (list == array.end() || !list->is_array()) fail("the array has no " + key);
  std::vector<Index> counts;
  for (const Json& item : *list) {
    if (!item.is_number_unsigned() || item.get<Index>() < 0) {
      fail(key + " must hold whole numbers from 0 to 2^63 - 1");
    }
    counts.push_back(item.get<Index>());
  }
  return counts;
}

Json read_json(std::istream& in, std::size_t size) {
  std::uint64_t length = 0;
  read_bytes(in, &length, sizeof length);
  if (length > std::min<std::uint64_t>(kMaxHeaderBytes, size - sizeof length)) {
    fail(fmt::format("it claims {} bytes, more than the file or the limit of 100 MB", length));
  }
  std::string text(length, '\0');
  read_bytes(in, text.data(), length);
  Json json;
  try {
    json = parse_json(text, kMostParsedBytes);
  } catch (const UsageError& error) {
    fail(error.what());
  }
  if (!json.is_object()) fail("it is not a JSON object");
  return json;
}

}  // namespace

bool looks_like_safetensors(std::string_view start, std::size_t size) {
  std::uint64_t length = 0;
  if (start.size() <= sizeof length || start[sizeof length] != '{') return false;
  std::memcpy(&length, start.data(), sizeof length);
  // A file that was cut short inside its header counts too.
  return length >= 2 && length <= std::max<std::uint64_t>(size, kMaxHeaderBytes);
}

NpyHeader read_safetensors_header(std::istream& in, std::size_t size, const ArrayName& name) {
  Json arrays = read_json(in, size);
  arrays.erase("__metadata__");
  std::vector<std::string> names;
  for (const auto& item : arrays.items()) names.push_back(item.key());
  const Json& array = arrays[names[choose_array(names, name)]];

  const auto dtype = array.find("dtype");
  if (dtype == array.end() || !dtype->is_string()) fail("the array has no dtype");
  NpyHeader header = header_for(dtype->get<std::string>());
  header.set_shape(counts_of(array, "shape"));
  const std::vector<Index> span = counts_of(array, "data_offsets");
  if (span.size() != 2 || span[1] - span[0] != static_cast<Index>(header.data_bytes())) {
    fail("data_offsets do not span the array's shape");
  }
  const Index held = static_cast<Index>(size) - in.tellg();
  if (span[1] > held) {
    throw UsageError(
        fmt::format("the array ends at byte {} of the data, but the file holds {}: it is truncated",
                    span[1], held));
  }
  in.seekg(span[0], std::ios::cur);
  return header;
}

}  // namespace dotbench::bench::files
