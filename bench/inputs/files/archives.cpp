#include "inputs/files/archives.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "support/errors.hpp"

namespace dotbench::bench::files {

std::size_t choose_array(const std::vector<std::string>& names, const ArrayName& wanted) {
  constexpr std::size_t kMostListed = 12;
  if (names.empty()) throw UsageError("the file holds no array");
  if (!wanted && names.size() == 1) return 0;
  const auto found = std::find(names.begin(), names.end(), wanted);
  if (found != names.end()) return found - names.begin();
  std::string list;
  for (std::size_t i = 0; i < std::min(names.size(), kMostListed); ++i) {
    list += (i > 0 ? ", " : "") + excerpt(names[i], 200);
  }
  if (names.size() > kMostListed) list += fmt::format(" and {} more", names.size() - kMostListed);
  throw UsageError(wanted ? fmt::format("there is no array {}, only {}", excerpt(*wanted), list)
                          : fmt::format("the file holds {}. Choose one, as FILE:NAME.", list));
}

void reject_array_name(const ArrayName& name) {
  if (name)
    throw UsageError("only .npz and .safetensors files, and JSON objects, name their arrays");
}

}  // namespace dotbench::bench::files
