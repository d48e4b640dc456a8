// Every variant that this program can run.
#pragma once

#include <string_view>
#include <vector>

#include "model/selection.hpp"
#include "variants/variant.hpp"

namespace dotbench::bench {

using Variants = std::vector<const Variant*>;

// The GPU variants, the CPU variants and then the user's. It touches no device. Throws UsageError
// if two share a name.
std::vector<Variant> variant_table(std::vector<Variant> users = {});

// Throws UsageError, which lists the names that there are.
const Variant& find_variant(const std::vector<Variant>& table, std::string_view name);

// Whether a value of --variant names it: by its own name, a wildcard, or the name of its sweep.
bool is_named(const Variant& variant, const std::vector<std::string>& patterns);

// The variants that --variant and --device leave. Throws UsageError for an unknown name, or for one
// that runs on the other device.
Variants selected_variants(const std::vector<Variant>& table, const Selection& selection);

}  // namespace dotbench::bench
