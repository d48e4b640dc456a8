// iamax and iamin: the position, from 1, of the first element with the largest or the smallest
// |re| + |im|. NaN is passed over.
#include <fmt/format.h>

#include "judge/battery.hpp"
#include "judge/changes.hpp"
#include "judge/diagnosis/diagnosis.hpp"
#include "judge/diagnosis/mistakes.hpp"
#include "judge/diagnosis/printed_inputs.hpp"
#include "judge/structure.hpp"
#include "operations/bases.hpp"

namespace dotbench::bench {
namespace {

using namespace diagnosis;  // NOLINT(google-build-using-namespace)

// BLAS's rule, and the ways to go wrong without misreading the data.
enum class Rule : std::uint8_t { blas, last_of_ties, signed_value, modulus };

bool seeks_largest(const Problem& problem) { return problem.op == Op::iamax; }

// It shares no code with the kernels' Extreme accumulator.
Reference search(const Problem& problem, Rule rule) {
  struct Best {
    double score = 0;
    Index position = 0;  // 0 until a number is seen.
  };
  const auto consider = [rule](Best& best, const Best& later) {
    const bool wins =
        later.score > best.score || (rule == Rule::last_of_ties && later.score == best.score);
    if (later.position != 0 && (best.position == 0 || wins)) best = later;
  };
  const ElementReader x(problem, Side::x);
  const double sign = seeks_largest(problem) ? 1 : -1;
  const Index length = problem.x.layout.size();
  constexpr Index kPiece = 1 << 15;
  std::vector<Best> partial(detail::divide_up(length, kPiece));

  bool saw_nan = false;
#pragma omp parallel for reduction(|| : saw_nan) if (length > kPiece)
  for (Index first = 0; first < length; first += kPiece) {
    Best best;
    for (Index k = first; k < std::min(first + kPiece, length); ++k) {
      const Complex<double> z = x[k];
      double size = round_to(problem.type, std::fabs(z.re) + std::fabs(z.im));
      if (rule == Rule::signed_value) size = z.re;
      if (rule == Rule::modulus) size = std::hypot(z.re, z.im);
      saw_nan = saw_nan || std::isnan(size);
      if (!std::isnan(size)) consider(best, {sign * size, k + 1});
    }
    partial[first / kPiece] = best;
  }

  Best best;
  for (const Best& piece : partial) consider(best, piece);
  Reference reference;
  reference.exact = {length == 0 ? 0.0 : std::max(static_cast<double>(best.position), 1.0)};
  reference.saw_nan = saw_nan;
  reference.condition = reference.kahan_rel_error = kNotMeasured;
  return reference;
}

std::optional<Fit> length_past_the_view(const Comparison& comparison) {
  const Array& x = comparison.problem().x;
  const double index = comparison.claim[0].value;
  const Index size = x.layout.size();
  if (index <= static_cast<double>(size) || index > static_cast<double>(x.capacity)) {
    return std::nullopt;
  }
  return Fit{fmt::format(
      "index {} lies past the {} elements of the view, as when n is the buffer's length, {}", index,
      size, x.capacity)};
}

std::optional<Fit> buffer_position(const Comparison& comparison) {
  const Array& x = comparison.problem().x;
  const auto right = static_cast<Index>(comparison.answer.exact[0]) - 1;
  if (right < 0) return std::nullopt;
  const Index at = x.offset + x.layout.offset_of(right);
  const double base = comparison.claim[0].value - static_cast<double>(at);
  if (at == right || (base != 0 && base != 1)) return std::nullopt;
  return Fit{fmt::format("this is the right element's place in the buffer, counted from {}", base)};
}

std::optional<Fit> fit_rule(const Comparison& comparison, Rule rule, const char* detail) {
  if (search(comparison.problem(), rule).exact[0] != comparison.claim[0].value) return std::nullopt;
  return Fit{detail};
}

std::optional<Fit> wrong_magnitude(const Comparison& comparison) {
  if (parts_of(comparison.problem().type) == 2)
    return fit_rule(comparison, Rule::modulus, "elements were compared by modulus");
  return fit_rule(comparison, Rule::signed_value, "elements were compared with their signs");
}

std::optional<Fit> last_of_ties(const Comparison& comparison) {
  return fit_rule(comparison, Rule::last_of_ties, "this is the last of equal elements");
}

std::optional<Fit> wrong_base(const Comparison& comparison) {
  const double excess = comparison.claim[0].value - comparison.answer.exact[0];
  if (excess == -1) return Fit{"this is the right element, counted from 0"};
  if (excess == 1) return Fit{"1 was added to an index that already counts from 1"};
  return std::nullopt;
}

struct PositionComparison : Comparison {
  using Comparison::Comparison;

  std::optional<double> chance_of(const Computation& wrong) const override {
    const bool gives_it = search(wrong.problem, Rule::blas).exact[0] == claim[0].value;
    return gives_it ? std::optional(0.0) : std::nullopt;
  }
};

// Rounding the elements keeps their order, so it only makes ties.
bool are_tied(const Problem& problem, double position, double right) {
  if (position < 1 || position > static_cast<double>(problem.x.layout.size())) return false;
  const auto size_at = [x = ElementReader(problem, Side::x)](double counted_from_1) {
    const Complex<double> element = x[static_cast<Index>(counted_from_1) - 1];
    return std::fabs(element.re) + std::fabs(element.im);
  };
  return size_at(position) == size_at(right);
}

struct NewWinners : Changes {
  using Changes::Changes;

  // An element that wins, or else one that ties from an earlier place.
  Change of_large_terms(bool /*huge*/) override {
    const auto winner = static_cast<Index>(reference_.exact[0]) - 1;
    const Complex<double> z = x_[winner];
    const double best = std::fabs(z.re) + std::fabs(z.im);
    const double scale = random_.significand(4) * 2;
    const double value = round_to(problem_.type, std::isnan(best)          ? scale
                                                 : seeks_largest(problem_) ? (best + 1) * scale
                                                                           : best / scale);
    const Index places =
        value != round_to(problem_.type, best) ? problem_.x.layout.size() : winner + 1;
    const Index position = is_unshared(problem_, Side::x) ? random_.below(places) : 0;
    return {{{Side::x, position, {value, 0}}}, {{0, {static_cast<long double>(position + 1), 0}}}};
  }
};

struct Search : JudgedOperation {
  // Repeated, the byte is a number that would win, in every format.
  Search(const char* called, std::uint8_t winning_byte) {
    name = called;
    gives_index = true;
    has_signed_terms = has_condition = is_one_sum = false;
    revealing_data.clear();
    guard_byte = winning_byte;
    usual_cause = "positions count from 1, and the first of a tie wins";
    remark_on_result = "counted from 1";
  }

  void check(const Problem& problem) const override {
    detail::require_rank("x", problem.x.layout, 1);
  }

  TermProducts products(int /*parts*/, Complex<double>, Complex<double>) const override {
    return {};
  }

  Reference reference(const Problem& problem) const override { return search(problem, Rule::blas); }

  Bounds bounds(const Problem& /*problem*/, const ErrorModel& /*model*/) const override {
    return [](const Reference&, Index) { return 0; };
  }

  Verdict judge_value(const Problem& problem, const Reference& reference,
                      const ErrorModel& /*model*/, Values value) const override {
    if (value == reference.exact) return {Kind::right, "", value, value, {0, 0, 0, 0, 0}};
    Verdict verdict{Kind::wrong_value, "", std::move(value), reference.exact};
    verdict.evidence = describe_mismatch(problem, verdict, 0);
    return verdict;
  }

  Recipe structure_recipe(const Problem& problem, const ErrorModel& /*model*/,
                          Index pass) const override {
    Recipe recipe{Data::planted_extremes};
    recipe.magnitude = seeks_largest(problem) ? 16 : 1;  // The others are 2 to 15.
    recipe.pass = pass;
    return recipe;
  }

  Passes passes(const Problem&, const ErrorModel&, const PassRequest& request) const override {
    return passes_among(2, request, false);
  }

  Verdict test_precision(const Problem&, const ErrorModel&, int, const CallKernel&) const override {
    return {};
  }

  std::unique_ptr<Changes> changes(const ChangeBasis& basis) const override {
    return std::make_unique<NewWinners>(basis);
  }

  std::vector<SpecialInput> special_inputs(Type /*type*/) const override {
    return {with_ends("nan", kNotMeasured, {}, "NaN is not passed over")};
  }

  std::vector<Mistake> mistakes() const override {
    std::vector<Mistake> all = {
        kLengthPastTheView.tested_by(length_past_the_view),
        {"buffer_position", kChanceForOneOutcome, buffer_position,
         "BLAS counts the elements that it visits: index i stands for x[(i - 1) * incx]."},
        {"wrong_magnitude", kChanceForOneOutcome, wrong_magnitude,
         "BLAS compares |x|, and |re| + |im| for complex numbers."},
        {"last_of_ties", kChanceForOneOutcome, last_of_ties,
         "BLAS returns the first of equal elements. Compare the indices when the values tie."},
    };
    for (const Mistake& misreading : layout_mistakes()) all.push_back(misreading);
    all.push_back(kWrongIndexBase.tested_by(wrong_base));
    return all;
  }

  // No rounding moves a position, and no mistake gives one by chance.
  Diagnosis diagnose(const RightAnswer& answer, const Claim& claim,
                     const std::vector<KnownResult>& /*known*/) const override {
    Diagnosis found;
    if (claim[0].value == answer.exact[0]) {
      found.finding = Finding::exact;
      found.detail = "it is the right index";
      return found;
    }
    found.detail = fmt::format("the right index is {}", answer.exact[0]);
    for (const Mistake& mistake : mistakes()) {
      const std::optional<Fit> fit = mistake.test(PositionComparison(answer, claim));
      if (fit && !found.mistake.empty()) found.others.push_back({mistake.name, fit->detail, true});
      if (fit && found.mistake.empty()) found.blame(mistake, fit->detail);
    }
    const PrintedInputs inputs(answer);
    if (!inputs.lost_digits() || !are_tied(answer.problem, claim[0].value, answer.exact[0]))
      return found;
    return found.excused_by_lost_digits(inputs.describe() +
                                        ", at which this element ties with the right one");
  }
};

}  // namespace

template <>
std::unique_ptr<const JudgedOperation> define<Op::iamax>() {
  return std::make_unique<Search>("iamax", 0x7b);
}

template <>
std::unique_ptr<const JudgedOperation> define<Op::iamin>() {
  return std::make_unique<Search>("iamin", 0x00);
}

}  // namespace dotbench::bench
