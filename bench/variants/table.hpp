// Every variant that this program can run.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "variants/variant.hpp"

namespace dotbench::bench {

// The GPU variants, the CPU variants and then the user's. Throws UsageError if two share a name.
std::vector<Variant> variant_table(std::vector<Variant> users = {});

// Throws UsageError, which lists the names that there are.
const Variant& find_variant(const std::vector<Variant>& table, std::string_view name);

// These two allow for the members that a variant leaves empty.
Refusal refusal_of(const Variant& variant, const Call& call);
bool is_relevant(const Variant& variant, const Call& call);

}  // namespace dotbench::bench
