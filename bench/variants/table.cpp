#include "variants/table.hpp"

#include <fmt/format.h>

#include <set>
#include <utility>

#include "cases/usage_error.hpp"

namespace dotbench::bench {

std::vector<Variant> variant_table(std::vector<Variant> users) {
  std::vector<Variant> table = gpu_variants();
  for (Variant& variant : cpu_variants()) table.push_back(std::move(variant));
  for (Variant& variant : users) table.push_back(std::move(variant));
  std::set<std::string> names;
  for (const Variant& variant : table) {
    if (names.insert(variant.name).second) continue;
    throw UsageError(fmt::format("two variants are named {}. Rename your kernel.", variant.name));
  }
  return table;
}

const Variant& find_variant(const std::vector<Variant>& table, std::string_view name) {
  std::vector<std::string> names;
  bool any_on_gpu = false;
  for (const Variant& variant : table) {
    if (variant.name == name) return variant;
    names.push_back(variant.name);
    any_on_gpu = any_on_gpu || variant.device == DeviceKind::gpu;
  }
  throw UsageError(fmt::format("there is no variant '{}'{}. Choose from {}.", name,
                               any_on_gpu ? "" : " in this build, which has no CUDA",
                               fmt::join(names, ", ")));
}

Refusal refusal_of(const Variant& variant, const Call& call) {
  return variant.refuse ? variant.refuse(call) : std::nullopt;
}

bool is_relevant(const Variant& variant, const Call& call) {
  return !variant.relevant || variant.relevant(call);
}

}  // namespace dotbench::bench
