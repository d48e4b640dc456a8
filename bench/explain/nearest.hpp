// Which of several results is nearest to the exact one.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "judge/diagnosis/claim.hpp"
#include "judge/reference.hpp"

namespace dotbench::bench {

struct Nearest {
  std::optional<std::size_t> claim;  // Nothing if the digits given show none to be nearer.
  std::string reason;
};

// Nothing for an index, or for fewer than two claims.
std::optional<Nearest> find_nearest(const Problem& problem, const Reference& reference,
                                    const std::vector<diagnosis::Claim>& claims);

}  // namespace dotbench::bench
