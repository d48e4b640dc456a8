#include "cases/selection.hpp"

#include <fmt/format.h>

#include "cases/names.hpp"
#include "variants/table.hpp"

namespace dotbench::bench {

std::vector<const Variant*> selected_variants(const std::vector<Variant>& table,
                                              const Selection& selection) {
  const auto on_chosen_device = [&](const Variant& variant) {
    return selection.device.value_or(variant.device) == variant.device;
  };
  for (const std::string& name : selection.variants) {
    const Variant& variant = find_variant(table, name);
    if (on_chosen_device(variant)) continue;
    throw UsageError(
        fmt::format("the variant {} needs --device {}. Use that, or leave --device out.", name,
                    name_of(variant.device)));
  }
  std::vector<const Variant*> selected;
  for (const Variant& variant : table) {
    if (on_chosen_device(variant) && admits(selection.variants, variant.name)) {
      selected.push_back(&variant);
    }
  }
  return selected;
}

}  // namespace dotbench::bench
