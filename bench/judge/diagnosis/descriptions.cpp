#include "judge/diagnosis/descriptions.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "model/names.hpp"

namespace dotbench::bench {
namespace diagnosis {
namespace {

std::string share_of(double part, double exact) {
  const double percent = 100 * part / std::fabs(exact);
  if (part == 0 || !std::isfinite(percent)) return fmt::format("{:.3g}", part);
  return fmt::format("{:.3g} ({:.3g}%)", part, percent);
}

}  // namespace

std::string describe_entries(const Comparison& comparison) {
  constexpr std::size_t kMostListed = 8;
  std::vector<Index> right;
  std::vector<Index> wrong;
  for (Index entry = 0; entry < comparison.entries(); ++entry) {
    const bool admitted = comparison.answer.spreads[entry].admits(comparison.claim[entry]);
    (admitted ? right : wrong).push_back(entry + 1);
  }
  if (right.empty() || wrong.empty()) return "";
  const auto list = [&](const std::vector<Index>& entries) {
    const std::size_t shown = std::min(entries.size(), kMostListed);
    const std::string rest =
        shown < entries.size() ? fmt::format(" and {} more", entries.size() - shown) : "";
    return fmt::format("{}{}", fmt::join(entries.begin(), entries.begin() + shown, ", "), rest);
  };
  return fmt::format("right entries: {}; wrong entries: {}; ", list(right), list(wrong));
}

std::string describe_error(const Comparison& comparison, const Claim& printed) {
  const RightAnswer& answer = comparison.answer;
  const Index worst = comparison.worst;
  const Spread& spread = answer.spreads[worst];
  const std::string it = comparison.claim.size() == 1 ? "it" : fmt::format("entry {}", worst + 1);
  const double error = comparison.error(worst);
  if (!std::isfinite(error)) {
    const bool varies = spread.is_complex_product && spread.admits(comparison.claim[worst]);
    return fmt::format("{} is {}, and the exact result is {}{}", it, comparison.claim[worst].value,
                       spread.exact, varies ? "; libraries differ on complex infinities" : "");
  }
  std::string off = fmt::format("{} is off by {}", it, share_of(error, spread.exact));
  if (const double slack = printed[worst].slack; slack > error / 10) {
    off += fmt::format(", give or take {:.3g} for the digits not given", slack);
  }
  if (const double step = comparison.claim[worst].step; step > spread.radius) {
    return fmt::format("{}, and numbers of {} lie {:.3g} apart there", off,
                       bench::name_of(answer.problem.type), step);
  }
  if (spread.radius == 0) return off + ", and nothing in this sum is ever rounded";
  if (!spread.admits_without_poor_orders(comparison.claim[worst]) &&
      spread.worst_error > spread.worst_good_error) {
    return fmt::format("{}; good orders of addition are off by up to {}, and poor ones by {}", off,
                       share_of(spread.worst_good_error, spread.exact),
                       share_of(spread.worst_error, spread.exact));
  }
  return fmt::format("{}; {} simulated orders of addition are off by up to {}", off,
                     answer.orders.size(), share_of(spread.worst_error, spread.exact));
}

std::string describe_agreement(const RightAnswer& answer, const Claim& claim) {
  std::size_t coarsest = 0;
  for (std::size_t entry = 1; entry < claim.size(); ++entry) {
    if (claim[entry].slack > claim[coarsest].slack) coarsest = entry;
  }
  return "it agrees with the exact result in the digits given, which would hide an error of " +
         share_of(claim[coarsest].slack, answer.exact[coarsest]);
}

std::string describe_lost_digits(const Comparison& loose, const std::string& cause) {
  const Index worst = loose.worst;
  return fmt::format(
      "{}, which explains the whole gap: {} is off by {}, and the digits not given allow {:.3g}",
      cause, loose.entries() == 1 ? "it" : fmt::format("entry {}", worst + 1),
      share_of(loose.error(worst), loose.answer.exact[worst]), loose.claim[worst].slack);
}

}  // namespace diagnosis

std::string JudgedOperation::advice_on_rounding(const Problem& problem,
                                                const Values& /*got*/) const {
  if (exact_function != nullptr) {
    return fmt::format(
        "For the same bits everywhere, round only once: dotbench's {} does so on any GPU and CPU.",
        exact_function);
  }
  const std::string twin = name_of(exact_twin);
  const bool ranks_have_it = ranks_have_twin && parts_of(problem.type) == 1;
  return fmt::format(
      "For the same bits everywhere, round only once: dotbench's exact_{0} does so on any GPU and "
      "CPU. For a sum over ranks, dotbench::mpi::exact_{1} and dotbench::nccl::exact_{1} give the "
      "same bits for any number of ranks.",
      twin, ranks_have_it ? twin : "sums");
}

}  // namespace dotbench::bench
