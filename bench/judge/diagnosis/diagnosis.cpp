#include "judge/diagnosis/diagnosis.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "judge/diagnosis/mistakes.hpp"
#include "model/names.hpp"
#include "model/problem.hpp"

namespace dotbench::bench::diagnosis {
namespace {

// Within the spread of rounding, only so close a fit makes a mistake the better explanation.
constexpr double kChanceWithinRounding = 0.002;

struct Suspect {
  Mistake mistake;
  Fit fit;

  bool convincing() const { return fit.chance <= mistake.most_chance; }
};

// The convincing ones first, and then by chance.
std::vector<Suspect> find_suspects(const Comparison& comparison) {
  const std::vector<std::vector<Mistake>> tables =
      operation(comparison.problem().op).gives_index()
          ? std::vector{index_mistakes(), layout_mistakes()}
          : std::vector{precision_mistakes(), layout_mistakes(), sum_mistakes()};
  std::vector<Suspect> suspects;
  for (const std::vector<Mistake>& table : tables) {
    for (const Mistake& mistake : table) {
      const std::optional<Fit> fit = mistake.test(comparison);
      // Some member of a large family fits nearly any value, which is not worth a mention.
      if (fit && (fit->chance <= kChanceForLayouts || mistake.most_chance == kChanceForLayouts)) {
        suspects.push_back({mistake, *fit});
      }
    }
  }
  std::stable_sort(suspects.begin(), suspects.end(), [](const Suspect& a, const Suspect& b) {
    return a.fit.chance / a.mistake.most_chance < b.fit.chance / b.mistake.most_chance;
  });
  return suspects;
}

template <class Holds>
bool for_every_entry(const Claim& claim, Holds&& holds) {
  for (std::size_t entry = 0; entry < claim.size(); ++entry) {
    if (!holds(entry)) return false;
  }
  return true;
}

// An order that gives the very number is preferred to one that only prints the same.
std::string find_order(const Comparison& comparison, const std::vector<KnownResult>& known,
                       bool to_the_bit) {
  const RightAnswer& answer = comparison.answer;
  const auto gives_the_claim = [&](auto&& value_of) {
    return for_every_entry(comparison.claim, [&](std::size_t entry) {
      const PrintedNumber& number = comparison.claim[entry];
      return to_the_bit ? identical(number.value, value_of(entry))
                        : number.matches(value_of(entry));
    });
  };
  for (std::size_t o = 0; o < answer.orders.size(); ++o) {
    if (gives_the_claim([&](std::size_t entry) { return answer.spreads[entry].values[o]; })) {
      return answer.orders[o].name;
    }
  }
  for (const KnownResult& result : known) {
    const bool finite = std::all_of(result.value.begin(), result.value.end(),
                                    [](double value) { return std::isfinite(value); });
    if (finite && gives_the_claim([&](std::size_t entry) { return result.value[entry]; })) {
      return "that of the variant " + result.variant;
    }
  }
  const Type type = answer.problem.type;
  const auto in_16_bits = [&](std::size_t entry) {
    const double narrow = round_to(type, answer.exact[entry]);
    return std::isinf(narrow) ? answer.exact[entry] : narrow;
  };
  if (size_of(type) == 2 && !answer.orders.empty() && gives_the_claim(in_16_bits)) {
    return "any, with the result rounded to " + bench::name_of(type);
  }
  return "";
}

std::string share_of(double part, double exact) {
  const double percent = 100 * part / std::fabs(exact);
  if (part == 0 || !std::isfinite(percent)) return fmt::format("{:.3g}", part);
  return fmt::format("{:.3g} ({:.3g}%)", part, percent);
}

// Speaks of the entry that lies furthest out.
std::string describe_error(const Comparison& comparison) {
  const RightAnswer& answer = comparison.answer;
  if (answer.spreads.empty()) return fmt::format("the right index is {}", answer.exact[0]);
  const auto excess = [&](std::size_t entry) {
    if (comparison.claim[entry].matches(answer.exact[entry])) return -HUGE_VAL;
    const double error = comparison.error(static_cast<Index>(entry));
    return std::isnan(error) ? HUGE_VAL : error - answer.spreads[entry].radius;
  };
  std::size_t worst = 0;
  for (std::size_t entry = 1; entry < comparison.claim.size(); ++entry) {
    if (excess(entry) > excess(worst)) worst = entry;
  }
  const Spread& spread = answer.spreads[worst];
  const std::string it = comparison.claim.size() == 1 ? "it" : fmt::format("entry {}", worst + 1);
  const double error = comparison.error(static_cast<Index>(worst));
  if (!std::isfinite(error)) {
    return fmt::format("{} is {}, and the exact result is {}", it, comparison.claim[worst].value,
                       spread.exact);
  }
  std::string off = fmt::format("{} is off by {}", it, share_of(error, spread.exact));
  if (const double slack = comparison.claim[worst].slack; slack > error / 10) {
    off += fmt::format(", give or take {:.3g} for the digits not given", slack);
  }
  if (spread.radius == 0) return off + ", and nothing in this sum is ever rounded";
  return fmt::format("{}; {} simulated orders of addition are off by up to {}", off,
                     answer.orders.size(), share_of(spread.worst_error, spread.exact));
}

std::string describe_agreement(const Comparison& comparison) {
  std::size_t coarsest = 0;
  for (std::size_t entry = 1; entry < comparison.claim.size(); ++entry) {
    if (comparison.claim[entry].slack > comparison.claim[coarsest].slack) coarsest = entry;
  }
  return "it agrees with the exact result in the digits given, which would hide an error of " +
         share_of(comparison.claim[coarsest].slack, comparison.answer.exact[coarsest]);
}

void blame(const Mistake& mistake, const std::string& detail, Diagnosis& diagnosis) {
  diagnosis.finding = Finding::mistake;
  diagnosis.mistake = mistake.name;
  diagnosis.advice = mistake.advice;
  diagnosis.detail = detail;
}

}  // namespace

const char* name_of(Finding finding) {
  constexpr const char* kNames[] = {"exact", "rounding", "mistake", "unexplained"};
  return kNames[static_cast<int>(finding)];
}

Diagnosis diagnose(const RightAnswer& answer, const Claim& claim,
                   const std::vector<KnownResult>& known) {
  const Comparison comparison{answer, claim};
  Diagnosis diagnosis;
  if (for_every_entry(claim, [&](std::size_t entry) {
        return claim[entry].value == answer.exact[entry] ||
               identical(claim[entry].value, answer.exact[entry]);
      })) {
    diagnosis.finding = Finding::exact;
    diagnosis.detail =
        answer.spreads.empty() ? "it is the right index" : "it is the exact result, rounded once";
    return diagnosis;
  }

  const bool prints_as_exact = for_every_entry(
      claim, [&](std::size_t entry) { return claim[entry].matches(answer.exact[entry]); });
  const bool within_spread =
      !answer.spreads.empty() && for_every_entry(claim, [&](std::size_t entry) {
        return answer.spreads[entry].admits(claim[entry]);
      });
  diagnosis.order = find_order(comparison, known, true);
  const bool to_the_bit = !diagnosis.order.empty();
  if (!to_the_bit && !prints_as_exact) diagnosis.order = find_order(comparison, known, false);
  const bool is_rounding = within_spread || !diagnosis.order.empty();

  std::vector<Suspect> suspects = find_suspects(comparison);
  const auto is_the_cause = [&](const Suspect& suspect) {
    if (prints_as_exact || !suspect.convincing()) return false;
    if (suspect.mistake.despite_rounding || !is_rounding) return true;
    return !to_the_bit && suspect.fit.chance <= kChanceWithinRounding;
  };
  const auto cause = std::find_if(suspects.begin(), suspects.end(), is_the_cause);
  if (cause != suspects.end()) {
    blame(cause->mistake, cause->fit.detail, diagnosis);
    if (is_rounding && !cause->mistake.despite_rounding) {
      diagnosis.others.push_back({"rounding", describe_error(comparison), false});
    }
    suspects.erase(cause);
  } else if (prints_as_exact && !to_the_bit) {
    diagnosis.finding = Finding::exact;
    diagnosis.detail = describe_agreement(comparison);
  } else {
    diagnosis.finding = is_rounding ? Finding::rounding : Finding::unexplained;
    diagnosis.detail = describe_error(comparison);
  }
  for (const Suspect& suspect : suspects) {
    // Beside a good explanation, a loose fit from a search is only noise.
    const bool searched = suspect.mistake.most_chance == kChanceForSearches;
    if (searched && !suspect.convincing() && diagnosis.finding != Finding::unexplained) continue;
    diagnosis.others.push_back({suspect.mistake.name, suspect.fit.detail, suspect.convincing()});
  }
  return diagnosis;
}

Diagnosis diagnose_overrun(const LoadedProblem& loaded) {
  Diagnosis diagnosis;
  blame(loaded.overrun_by_base ? kWrongIndexBase : kLengthPastTheView, loaded.overrun, diagnosis);
  return diagnosis;
}

}  // namespace dotbench::bench::diagnosis
