#include "explain/nearest.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace dotbench::bench {
namespace {

// Both are means over the entries.
struct Distance {
  std::size_t claim = 0;
  long double error = 0;
  long double slack = 0;
};

void measure(const diagnosis::Claim& claim, const Reference& reference, Type type,
             Distance& distance) {
  const auto entries = static_cast<long double>(claim.size());
  for (std::size_t entry = 0; entry < claim.size(); ++entry) {
    const diagnosis::PrintedNumber& number = claim[entry];
    const double rounded = reference.exact[entry];
    if (!std::isfinite(rounded) || !std::isfinite(number.printed)) {
      if (!identical(number.printed, rounded)) distance.error = HUGE_VALL;
      continue;
    }
    // The Kahan sum has more digits, which decide between results on either side of the exact one.
    const long double kahan = reference.kahan[entry];
    const long double exact =
        round_to(type, static_cast<double>(kahan)) == rounded ? kahan : rounded;
    distance.error += std::fabs(number.printed - exact) / entries;
    distance.slack += number.slack / entries;
  }
}

}  // namespace

std::optional<Nearest> find_nearest(const Problem& problem, const Reference& reference,
                                    const std::vector<diagnosis::Claim>& claims) {
  if (claims.size() < 2 || reference.kahan.empty()) return std::nullopt;
  std::vector<Distance> distances(claims.size());
  for (std::size_t c = 0; c < claims.size(); ++c) {
    distances[c].claim = c;
    measure(claims[c], reference, diagnosis::real_type(problem.type), distances[c]);
  }
  std::stable_sort(distances.begin(), distances.end(),
                   [](const Distance& a, const Distance& b) { return a.error < b.error; });
  const Distance& best = distances[0];
  const Distance& next = distances[1];
  if (!(next.error - best.error > best.slack + next.slack)) {
    return Nearest{
        std::nullopt,
        fmt::format("results {} and {} are equally near the exact one, as far as their "
                    "digits show",
                    std::min(best.claim, next.claim) + 1, std::max(best.claim, next.claim) + 1)};
  }
  return Nearest{best.claim,
                 fmt::format("result {} is nearer the exact one: it is off by {:.3g}{}, and result "
                             "{} by {:.3g}",
                             best.claim + 1, best.error, claims[0].size() > 1 ? " on average" : "",
                             next.claim + 1, next.error)};
}

}  // namespace dotbench::bench
