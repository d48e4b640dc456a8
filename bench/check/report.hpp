// What `dotbench check` prints and writes.
#pragma once

#include <string>
#include <vector>

#include "check/check.hpp"
#include "support/text.hpp"

namespace dotbench::bench {

std::string describe_failure(const CheckRow& row, const Words& repeat_command);

// For each variant, its failure or what it passed, and what it was not tried on.
std::string describe_outcome(const Variants& variants, const std::vector<CheckRow>& rows);

std::string why_all_were_skipped(const std::vector<CheckRow>& rows);

std::string results_json(const std::vector<CheckRow>& rows);

}  // namespace dotbench::bench
