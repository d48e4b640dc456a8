// A claim's error, in words.
#pragma once

#include <string>

#include "judge/diagnosis/comparison.hpp"

namespace dotbench::bench::diagnosis {

// "right entries: 1, 2; wrong entries: 3, 4; ", where there are both kinds.
std::string describe_entries(const Comparison& comparison);

// These two speak of the entry that lies furthest out. `printed` is the claim as it was given.
std::string describe_error(const Comparison& comparison, const Claim& printed);
// `loose` allows for inputs that have lost digits, as `cause` says.
std::string describe_lost_digits(const Comparison& loose, const std::string& cause);

// For a claim that prints as the exact result does.
std::string describe_agreement(const RightAnswer& answer, const Claim& claim);

}  // namespace dotbench::bench::diagnosis
