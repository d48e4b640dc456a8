// What `explain` says of a result of rows.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "judge/rows/row_operation.hpp"
#include "support/text.hpp"

namespace dotbench::bench {
namespace {

using diagnosis::Diagnosis;
using diagnosis::Finding;
using diagnosis::LongClaim;

constexpr std::size_t kMostExaminedRows = 8;  // Of the wrong ones, and again of the right ones.
constexpr std::size_t kMostListedRows = 4;
constexpr double kConvincingChance = 0.02;

// What the inputs' texts may have lost of an element, or 0.
double slack_of_inputs(const LoadedProblem& loaded) {
  const Problem& problem = loaded.problem;
  double slack = 0;
  for (const Side side : {Side::x, second_side(problem)}) {
    const files::PrintedDigits& digits = loaded.origins[side == Side::y ? 1 : 0].digits;
    const ElementReader elements(problem, side);
    for (Index i = 0; digits.look_rounded() && i < problem.x.layout.size(); ++i) {
      const double element = elements[i].re;
      // Rounding seldom leaves only numbers such as 3.0 and 0.25.
      if (diagnosis::step_of(element) < std::ldexp(1.0, -std::max(digits.decimals(), 0)) &&
          2 * digits.slack(element) >= ulp_of(element, format_of(problem.type))) {
        slack = std::max(slack, digits.slack(element));
      }
    }
  }
  return slack;
}

class RowClaim {
 public:
  RowClaim(const RowOperation& op, const LoadedProblem& loaded, const Values& exact,
           const LongClaim& claim)
      : op_(op),
        problem_(loaded.problem),
        exact_(exact),
        claim_(claim),
        extent_(extent_of(problem_)),
        y_(row_of(problem_, Side::y, 0)),
        good_(op.precision(problem_, {natural_scalar(problem_.type), part_scalar(problem_.type)})) {
    good_.in_any_order = false;
    good_.input_floor = slack_of_inputs(loaded);
  }

  Diagnosis diagnose() const {
    std::vector<double> ulps(extent_.outputs);
#pragma omp parallel for schedule(static)
    for (Index row = 0; row < extent_.outputs; ++row) {
      const JudgedRow judged = judge(row, good_);
      ulps[row] = judged.is_right ? judged.ulps : HUGE_VAL;
    }
    const JudgedRow worst = judge(std::max_element(ulps.begin(), ulps.end()) - ulps.begin(), good_);
    Diagnosis found;
    found.worst_entry = worst.number * extent_.length + worst.worst;
    if (worst.is_right) {
      call_it_rounding(worst, found);
    } else {
      find_cause(worst, ulps, found);
    }
    return found;
  }

 private:
  JudgedRow judge(Index row, const RowPrecision& precision) const {
    const auto part = [&](const Values& all) {
      if (all.empty()) return all;
      return Values(all.begin() + row * extent_.length, all.begin() + (row + 1) * extent_.length);
    };
    return {op_.formula(problem_), precision,         row, row_of(problem_, Side::x, row), y_,
            part(claim_.values),   part(claim_.slack)};
  }

  void call_it_rounding(const JudgedRow& worst, Diagnosis& found) const {
    const auto is_exact = [&](double value, double exact) {
      return value == exact || value == round_to(problem_.type, exact) || identical(value, exact);
    };
    if (std::equal(claim_.values.begin(), claim_.values.end(), exact_.begin(), is_exact)) {
      found.finding = Finding::exact;
      found.detail = "it is the exact result, rounded once";
      return;
    }
    found.finding = Finding::rounding;
    found.detail = fmt::format(
        "every output lies within the rounding of an honest kernel{}. The worst is {:.3g} ulps off",
        good_.input_floor > 0 ? " and of the printed inputs" : "", worst.ulps);
  }

  void find_cause(const JudgedRow& first, const std::vector<double>& ulps, Diagnosis& found) const {
    RowPrecision any_order = good_;
    any_order.in_any_order = true;
    std::vector<JudgedRow> examined;
    Words listed_rows;
    std::size_t wrong = 0;
    std::size_t right = 0;
    bool may_be_order = true;
    for (Index row = 0; row < extent_.outputs; ++row) {
      const bool is_wrong = std::isinf(ulps[row]);
      if (++(is_wrong ? wrong : right) <= kMostExaminedRows) examined.push_back(judge(row, good_));
      if (is_wrong && wrong <= kMostListedRows) listed_rows.push_back(std::to_string(row));
      may_be_order = may_be_order && (!is_wrong || judge(row, any_order).is_right);
    }
    if (wrong > kMostListedRows)
      listed_rows.push_back(fmt::format("{} more", wrong - kMostListedRows));
    const std::string where =
        right == 0 ? "in every row"
                   : fmt::format("in row{} {} of {}, counted from 0", wrong > 1 ? "s" : "",
                                 listed(listed_rows), extent_.outputs);

    std::vector<RowCause> causes = find_row_causes(op_, examined);
    const auto convinces = [](const RowCause& cause) { return cause.chance <= kConvincingChance; };
    std::stable_partition(causes.begin(), causes.end(), convinces);
    // Of one kind, the most exact words: which term is lost, even if only some rows lose it.
    for (RowCause& cause : causes) {
      if (cause.mistake.name == causes[0].mistake.name && 10 * cause.chance < causes[0].chance)
        std::swap(cause, causes[0]);
    }
    const bool has_cause = !causes.empty() && convinces(causes[0]);
    found.detail = fmt::format("{}, {}. It holds {}", where,
                               has_cause ? causes[0].mistake.words : describe_fault(first),
                               first.describe_worst());
    if (has_cause) {
      found.finding = Finding::mistake;
      found.mistake = causes[0].mistake.name;
      found.advice = causes[0].mistake.advice;
    } else if (may_be_order) {
      found.finding = Finding::rounding;
      found.poor_order_only = true;
      found.detail = fmt::format("only a poor order of addition errs as much {}. It holds {}",
                                 where, first.describe_worst());
      found.advice = "Unless your program adds a row in one long loop, run `dotbench check` on it.";
    }
    std::set<std::string> named = {found.mistake};
    for (const RowCause& cause : causes) {
      if ((convinces(cause) || !has_cause) && named.insert(cause.mistake.name).second)
        found.others.push_back({cause.mistake.name, cause.mistake.words, convinces(cause)});
    }
  }

  const RowOperation& op_;
  const Problem& problem_;
  const Values& exact_;
  const LongClaim& claim_;
  Extent extent_;
  Values y_;
  RowPrecision good_;
};

}  // namespace

Diagnosis RowOperation::diagnose_large(const LoadedProblem& loaded, const Values& exact,
                                       const LongClaim& claim) const {
  return RowClaim(*this, loaded, exact, claim).diagnose();
}

}  // namespace dotbench::bench
