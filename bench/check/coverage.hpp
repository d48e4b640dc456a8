// What a variant's passes cover, in its user's terms, and what they do not.
#pragma once

#include "check/check.hpp"
#include "support/text.hpp"

namespace dotbench::bench {

// Sentences that start with "passed:", "not tried:" or "note:". At least one row has passed.
Words describe_coverage(const Variant& variant, const std::vector<const CheckRow*>& rows);

std::string with_commas(Index count);  // 65,535

}  // namespace dotbench::bench
