#include "judge/changes.hpp"

#include "support/long_arrays.hpp"

namespace dotbench::bench {

Changes::Changes(const ChangeBasis& basis)
    : problem_(basis.problem),
      reference_(basis.reference),
      model_(basis.model),
      extent_(extent_of(problem_)),
      x_(problem_, Side::x),
      y_(problem_, second_side(problem_)),
      random_(basis.seed),
      tolerances_(zeros<double>(static_cast<Index>(reference_.exact.size()))) {
  if (model_.summation == Summation::correctly_rounded) return;
  const Bounds bounds = judged(problem_.op).bounds(problem_, model_);
  for_each_entry(static_cast<Index>(tolerances_.size()), [&](Index i) {
    tolerances_[i] = static_cast<double>(bounds(reference_, i).value_or(HUGE_VALL));
  });
}

// An element of a matrix product's x meets a whole row of y.
Change Changes::planted_nan() {
  const Operation& op = operation(problem_.op);
  const Index output = random_.output(extent_);
  const TermPositions at = op.term(problem_, output, random_.position(extent_.length_of(output)));
  const int parts = result_parts(problem_);
  const Complex<double> nan = {kNotMeasured, parts == 2 ? kNotMeasured : 0};
  Change change;
  change.edits = {is_unshared(problem_, Side::x) ? Edit{Side::x, at.x, nan}
                                                 : Edit{Side::y, at.y, nan}};
  const Index columns = op.result_columns(problem_).value_or(1);
  for (Index i = 0; i < columns * parts; ++i)
    change.answers[output / columns * columns * parts + i] = {kNotMeasured, 0};
  return change;
}

Verdict Changes::judge(const Change& change, Values value) const {
  const auto misses = [&](Index i, const Change::Answer& answer) {
    const auto exact = static_cast<double>(answer.value);
    if (std::fabs(value[i] - answer.value) <= answer.tolerance && std::isfinite(exact))
      return false;
    return !std::isinf(answer.tolerance) && !identical(value[i], exact);
  };
  const auto entries = static_cast<Index>(value.size());
  Index wrong = first_entry_where(entries, [&](Index i) {
    const double exact = reference_.exact[i];
    if (value[i] == exact || std::fabs(value[i] - exact) < tolerances_[i]) return false;
    return misses(i, {exact, tolerances_[i]}) && change.answers.count(i) == 0;
  });
  for (const auto& [entry, answer] : change.answers) {
    if (entry < wrong && misses(entry, answer)) wrong = entry;
  }
  if (wrong == entries) return {Kind::right, "", std::move(value)};

  Verdict verdict{Kind::wrong_when_timed, "", std::move(value), reference_.exact};
  const Type format = type_of(natural_scalar(problem_.type));
  for (const auto& [entry, known] : change.answers) {
    const auto exact = static_cast<double>(known.value);
    verdict.exact[entry] = known.tolerance == 0 ? exact : round_to(format, exact);
  }
  verdict.evidence = describe_mismatch(problem_, verdict, wrong);
  return verdict;
}

}  // namespace dotbench::bench
