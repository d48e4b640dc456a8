// The values of --got, whether they were typed or lie in a file.
#pragma once

#include <vector>

#include "inputs/input.hpp"
#include "judge/diagnosis/claim.hpp"
#include "support/text.hpp"

namespace dotbench::bench {

// Each of `got` is numbers, or else names a file. Throws UsageError.
std::vector<diagnosis::Claim> read_claims(const Words& got, const Problem& problem,
                                          files::DecimalMark decimal);

std::vector<diagnosis::LongClaim> read_long_claims(const Words& got, const Problem& problem,
                                                   files::DecimalMark decimal);

}  // namespace dotbench::bench
