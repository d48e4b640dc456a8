#include "support/paths.hpp"

#include <algorithm>
#include <climits>
#include <filesystem>
#include <string_view>

namespace dotbench::bench {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kBetweenWords = " \t\n'\"`()[]<>,;=";
constexpr std::size_t kNone = std::string_view::npos;

Words names_from_last(const std::string& path) {
  std::error_code error;
  const Words names = split(fs::absolute(path, error).lexically_normal().native(), '/');
  return {names.rbegin(), names.rend()};
}

// The length of the folders of the path that `text` starts with, or 0.
std::size_t folders_in(std::string_view text) {
  const std::size_t root = text.find_first_not_of(".~");
  if (root > 2 || text[root] != '/') return 0;
  text = text.substr(0, std::min<std::size_t>(text.find('\n'), PATH_MAX));
  // Only the file system knows whether a space is part of a folder's name.
  std::size_t known = root;
  std::error_code error;
  for (std::size_t slash = root;
       slash != kNone && fs::is_directory(text.substr(0, slash + 1), error);
       slash = text.find('/', slash + 1)) {
    known = slash;
  }
  const std::size_t last = text.rfind('/', text.find_first_of(kBetweenWords, known));
  return last == 0 ? 0 : last + 1;
}

}  // namespace

std::string shortest_name(const std::string& path, const Words& all) {
  const Words names = names_from_last(path);
  auto last = names.begin();
  for (const std::string& other : all) {
    if (other.empty()) continue;
    const Words others = names_from_last(other);
    const auto differs = std::mismatch(names.begin(), names.end(), others.begin(), others.end());
    if (differs.first != names.end()) last = std::max(last, differs.first);
  }
  std::string name = *last;
  while (last != names.begin()) name += "/" + *--last;
  return name;
}

std::string without_folders(const std::string& message) {
  std::string kept;
  for (std::size_t at = 0; at < message.size();) {
    const bool after_flag = at >= 2 && message[at - 2] == '-';  // As in -I/usr/include.
    if (at == 0 || after_flag || kBetweenWords.find(message[at - 1]) != kNone)
      at += folders_in(std::string_view(message).substr(at));
    if (at < message.size()) kept += message[at++];
  }
  return kept;
}

}  // namespace dotbench::bench
