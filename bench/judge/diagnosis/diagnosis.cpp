#include "judge/diagnosis/diagnosis.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "judge/diagnosis/descriptions.hpp"
#include "judge/diagnosis/mistakes.hpp"
#include "judge/diagnosis/printed_inputs.hpp"
#include "model/names.hpp"
#include "model/problem.hpp"

namespace dotbench::bench {
namespace diagnosis {
namespace {

// Within the spread of rounding, only so close a fit makes a mistake the better explanation.
constexpr double kChanceWithinRounding = 0.002;

struct Suspect {
  Mistake mistake;
  Fit fit;
  double least_in_rank = 0;

  bool convincing() const { return fit.chance <= mistake.most_chance; }
  auto rank() const {
    return std::pair(!(mistake.is_part_of_others && convincing()),
                     std::max(fit.chance, least_in_rank) / mistake.most_chance);
  }
};

// Where nothing is rounded, as in a count, sums of other terms agree with the claim far more often
// than their format suggests. They still convince, but a wrapped integer comes before them.
double chance_of_another_count(const Comparison& comparison) {
  double chance = 1;
  for (Index entry = 0; entry < comparison.entries(); ++entry) {
    if (comparison.answer.spreads[entry].radius != 0) return 0;
    chance *= std::fmin(1.0, comparison.resolution(entry) / comparison.scale(entry));
  }
  return std::min(chance, kChanceForSearches / 2);
}

// The convincing ones first, and then by chance.
std::vector<Suspect> find_suspects(const Comparison& comparison) {
  const JudgedOperation& op = judged(comparison.problem().op);
  std::vector<Suspect> suspects;
  double least_in_rank = 0;
  const auto test_each = [&](const std::vector<Mistake>& table, double least_chance = 0) {
    for (const Mistake& mistake : table) {
      if (mistake.needs_one_sum && !op.is_one_sum) continue;
      std::optional<Fit> fit = mistake.test(comparison);
      // Some member of a large family fits nearly any value, which is not worth a mention.
      if (!fit || !(fit->chance <= kChanceWorthAMention)) continue;
      fit->chance = std::max(fit->chance, least_chance);
      suspects.push_back({mistake, *fit, least_in_rank});
      // A formula that cancels leaves as few bits as a narrow result has.
      if (!op.is_one_sum) suspects.back().mistake.is_part_of_others = false;
    }
  };
  // Zeros may never have been written, and any few terms of sparse data add up to them.
  const bool zeros = comparison.is_all_zeros();
  test_each(op.range_mistakes());
  test_each(range_mistakes());
  least_in_rank = chance_of_another_count(comparison);
  test_each(precision_mistakes(), zeros ? kChanceWorthAMention : 0);
  test_each(accumulator_mistakes(), zeros ? kChanceWorthAMention : 0);
  test_each(layout_mistakes(), zeros ? kChanceWorthAMention : 0);
  test_each(op.mistakes());
  if (!zeros) {
    test_each(term_mistakes());
    test_each(race_mistakes());
  }
  std::stable_sort(suspects.begin(), suspects.end(),
                   [](const Suspect& a, const Suspect& b) { return a.rank() < b.rank(); });
  return suspects;
}

bool prints_as_exact(const RightAnswer& answer, const Claim& claim) {
  const auto matches = [](const PrintedNumber& number, double exact) {
    return number.matches(exact);
  };
  return std::equal(claim.begin(), claim.end(), answer.exact.begin(), matches);
}

// A result of 16-bit data may be stored in 16 bits. It is rounded twice if the sum behind it is
// stored so too, or the shares of the threads, as PyTorch does for long sums.
std::optional<Claim> stored_in_16_bits(const Problem& problem, const Claim& claim) {
  constexpr Index kLongestOnOneThread = 32768;
  if (size_of(problem.type) != 2) return std::nullopt;
  const bool twice =
      finish_of(problem)->rounds || extent_of(problem).longest() > kLongestOnOneThread;
  return stored_in(problem.type, claim, twice ? 1 : 0.5);
}

// The most chance of coincidence at which a mistake is likelier than rounding, or 0 if none can be.
double chance_that_outweighs(const Rounding& rounding, const Comparison& comparison) {
  if (!rounding.explains) return 1;
  const Index entry = comparison.worst;
  const double error = comparison.error(entry);
  if (rounding.to_the_bit || !rounding.order.empty() || !std::isfinite(error)) return 0;
  if (!comparison.is_beyond_the_orders(entry))
    return comparison.resolution(entry) > kChanceWithinRounding * error ? 0 : kChanceWithinRounding;
  // Rounding is unlikely here, unless the terms cancel: they may have been added apart.
  const Spread& spread = comparison.answer.spreads[entry];
  const bool cancels = spread.magnitude > 2 * std::fabs(spread.exact);
  return cancels ? kChanceWithinRounding : kChanceForOneOutcome;
}

void call_it_rounding(const Comparison& comparison, const Claim& printed, const Rounding& rounding,
                      Diagnosis& diagnosis) {
  diagnosis.finding = Finding::rounding;
  diagnosis.detail = describe_error(comparison, printed);
  diagnosis.order = rounding.order;
  diagnosis.poor_order_only = !rounding.poor_order.empty();
  if (diagnosis.poor_order_only) {
    diagnosis.detail += ". Only a poor order errs this much, for example " + rounding.poor_order;
    diagnosis.advice =
        "Unless your program adds in such an order, it has a bug: run it on small integers. ";
  }
  const Problem& problem = comparison.problem();
  diagnosis.advice += judged(problem.op).advice_on_rounding(problem, values_of(printed));
}

// Names the best explanation other than rounding, if one is at most `most_chance` to be chance.
void look_for_a_cause(const Comparison& comparison, double most_chance, Diagnosis& diagnosis) {
  std::vector<Suspect> suspects = find_suspects(comparison);
  const auto cause = std::find_if(suspects.begin(), suspects.end(), [&](const Suspect& suspect) {
    return suspect.convincing() && suspect.fit.chance <= most_chance;
  });
  const std::optional<Fit> question = fit_another_question(comparison);
  // In doubt, nobody is accused.
  if (question && question->chance <= std::min(most_chance, kChanceForSearches) &&
      (cause == suspects.end() || question->chance <= 100 * cause->fit.chance)) {
    diagnosis.matches_instead = question->detail;
    diagnosis.chance = question->chance;
    diagnosis.detail = fmt::format("it is not the {} that was asked for, but it is {}",
                                   bench::name_of(comparison.problem().op), question->detail);
    diagnosis.advice = "Check that --op, or op in Python, names what your program computes.";
    return;
  }
  const bool found = cause != suspects.end();
  if (found) {
    diagnosis.blame(cause->mistake, cause->fit.detail);
    diagnosis.chance = cause->fit.chance;
    suspects.erase(cause);
  } else if (question && question->chance <= kChanceWorthAMention && most_chance >= 1) {
    diagnosis.others.push_back({"another_question", "it equals " + question->detail, false});
  }
  for (const Suspect& suspect : suspects) {
    // Beside a good explanation, a loose fit is only noise.
    if (!suspect.convincing() && (found || most_chance < 1)) continue;
    diagnosis.others.push_back(
        {suspect.mistake.name, suspect.fit.detail, found && suspect.convincing()});
  }
}

// Takes the inputs to be just what their files hold.
Diagnosis diagnose_as_written(const RightAnswer& answer, const Claim& claim,
                              const std::vector<KnownResult>& known) {
  Diagnosis diagnosis;
  if (same_numbers(values_of(claim), answer.exact)) {
    diagnosis.finding = Finding::exact;
    diagnosis.detail = "it is the exact result, rounded once";
    return diagnosis;
  }

  const std::optional<Claim> stored = stored_in_16_bits(answer.problem, claim);
  const Comparison comparison(answer, stored ? *stored : claim);
  diagnosis.worst_entry = comparison.worst;
  const Rounding rounding = find_rounding(comparison, claim, known);
  const bool as_exact = prints_as_exact(answer, claim);
  if (as_exact && !rounding.to_the_bit) {
    diagnosis.finding = Finding::exact;
    diagnosis.detail = describe_agreement(answer, claim);
    return diagnosis;
  }
  if (!as_exact && judged(answer.problem.op).is_one_sum) {
    if (const std::optional<Fit> stall = kSumStoppedGrowing.test(comparison)) {
      diagnosis.blame(kSumStoppedGrowing, stall->detail);
      diagnosis.order = rounding.order;
      return diagnosis;
    }
  }

  const double most_chance = as_exact ? 0 : chance_that_outweighs(rounding, comparison);
  if (most_chance > 0) look_for_a_cause(comparison, most_chance, diagnosis);
  if (!diagnosis.detail.empty()) {
    if (rounding.explains)
      diagnosis.others.push_back({"rounding", describe_error(comparison, claim), false});
  } else if (rounding.explains) {
    call_it_rounding(comparison, claim, rounding, diagnosis);
  } else {
    diagnosis.detail = describe_entries(comparison) + describe_error(comparison, claim);
    if (comparison.is_all_zeros()) {
      diagnosis.advice =
          "A result of 0 was perhaps never written. Check the launch for errors, and wait for it "
          "before you read the result.";
    }
  }
  return diagnosis;
}

bool is_rounding_throughout(const Comparison& comparison) {
  for (Index entry = 0; entry < comparison.entries(); ++entry) {
    if (!comparison.answer.spreads[entry].admits_without_poor_orders(comparison.claim[entry]))
      return false;
  }
  return true;
}

// `found` is what would be wrong if the inputs had lost no digits.
Diagnosis allow_for_digits(const RightAnswer& answer, const Claim& claim,
                           const PrintedInputs& inputs, Diagnosis found) {
  const Claim loose = inputs.loosen(stored_in_16_bits(answer.problem, claim).value_or(claim));
  const Comparison comparison(answer, loose);
  const bool has_cause = !found.mistake.empty() || !found.matches_instead.empty();
  if (is_rounding_throughout(comparison)) {
    if (has_cause && found.chance < kChanceWithinRounding) return found;
    found.worst_entry = comparison.worst;
    return found.excused_by_lost_digits(describe_lost_digits(comparison, inputs.describe()));
  }
  if (has_cause || found.finding == Finding::rounding) return found;
  Diagnosis allowing;
  allowing.worst_entry = comparison.worst;
  look_for_a_cause(comparison, 1, allowing);
  if (!allowing.detail.empty()) return allowing;
  found.worst_entry = comparison.worst;
  found.others = std::move(allowing.others);
  found.detail = describe_entries(comparison) + describe_error(comparison, loose);
  return found;
}

}  // namespace

void Diagnosis::blame(const Mistake& made, const std::string& evidence) {
  finding = Finding::mistake;
  mistake = made.name;
  advice = made.advice;
  detail = evidence;
}

Diagnosis Diagnosis::excused_by_lost_digits(const std::string& evidence) const {
  Diagnosis excused;
  excused.finding = Finding::rounding;
  excused.detail = evidence;
  excused.worst_entry = worst_entry;
  excused.advice =
      "To judge more closely, print the inputs with %.9g (float) or %.17g (double), or save them "
      "as .npy. If they are exact as written, save them so too: the gap is then no rounding.";
  if (!mistake.empty()) excused.others.push_back({mistake, detail, false});
  return excused;
}

const char* name_of(Finding finding) {
  constexpr const char* kNames[] = {"exact", "rounding", "mistake", "unexplained"};
  return kNames[static_cast<int>(finding)];
}

Diagnosis diagnose(const RightAnswer& answer, const Claim& claim,
                   const std::vector<KnownResult>& known) {
  return judged(answer.problem.op).diagnose(answer, claim, known);
}

Diagnosis diagnose_overrun(const LoadedProblem& loaded) {
  Diagnosis diagnosis;
  diagnosis.blame(loaded.overrun_by_base ? kWrongIndexBase : kLengthPastTheView, loaded.overrun);
  return diagnosis;
}

}  // namespace diagnosis

diagnosis::Diagnosis JudgedOperation::diagnose(
    const diagnosis::RightAnswer& answer, const diagnosis::Claim& claim,
    const std::vector<diagnosis::KnownResult>& known) const {
  diagnosis::Diagnosis found = diagnosis::diagnose_as_written(answer, claim, known);
  const bool is_settled = !found.poor_order_only || !found.order.empty();
  if (found.finding <= diagnosis::Finding::rounding && is_settled) return found;
  const diagnosis::PrintedInputs inputs(answer);
  return inputs.lost_digits() ? diagnosis::allow_for_digits(answer, claim, inputs, std::move(found))
                              : found;
}

}  // namespace dotbench::bench
