// The changes of a sum: planted terms, or ones that leave it nearly as it is.
#include <algorithm>
#include <cmath>
#include <complex>
#include <utility>

#include "judge/bound.hpp"
#include "judge/changes.hpp"

namespace dotbench::bench {
namespace {

constexpr int kFewestTerms = 4;
constexpr int kMostTerms = 32;
constexpr Index kTermsPerPlanted = 4096;
constexpr int kTriesPerTerm = 16;

// A planted term is at least this many times the tolerance, and less than 4 times its nominal size.
constexpr long double kMargin = 4;
constexpr long double kSizeSpread = 4;
constexpr int kSmallestFactorExponent = -20;
constexpr int kLargestExponent = 900;  // Some peers lose the very top of a double's range.

// The most that the other terms and their rounding can move a result, as a multiple of their
// magnitude. An addition never errs by more than its smaller operand, so this stays small where the
// any-order bound does not.
long double background_factor(const ErrorModel& model, Index products) {
  return std::min(1 + 2 * static_cast<long double>(products) * accumulator_roundoff(model), 4.0L);
}

// It leaves room for a factor to round up, and in a wide range to be split as Dekker's product
// does.
int largest_factor_exponent(FloatFormat inputs) {
  const bool narrow = inputs.greatest_exponent <= format_of(Type::f16).greatest_exponent;
  return inputs.greatest_exponent - (narrow ? 1 : inputs.precision);
}

long double magnitude_of(std::complex<long double> number) {
  return std::fabs(number.real()) + std::fabs(number.imag());
}

class SumChanges final : public Changes {
 public:
  explicit SumChanges(const ChangeBasis& basis) : Changes(basis) {
    terms_per_call_ = static_cast<int>(
        std::clamp<Index>(extent_.terms() / kTermsPerPlanted, kFewestTerms, kMostTerms));
    while (terms_per_call_ > 1 &&
           2 * kMargin * kSizeSpread * terms_per_call_ * own_rounding(terms_per_call_) > 1) {
      terms_per_call_ /= 2;
    }
  }

  Change for_timing(Keeps keeps) override {
    if (extent_.terms() == 0 || !has_free_terms(problem_)) return telling(false);
    Change change = keeps != Keeps::nothing ? Change{} : planted(random_.coin());
    return change.edits.empty() ? slight(keeps) : change;
  }

 private:
  using Number = std::complex<long double>;
  // Of a term.
  struct Place {
    Index output;
    Index k;
    TermPositions at;
  };
  // What the edits do to one output.
  struct Effect {
    Number difference;
    long double magnitude = 0;
    int terms = 0;
  };

  Change of_large_terms(bool huge) override {
    if (!has_free_terms(problem_)) return rescaled();
    Change change = planted(huge);
    return change.edits.empty() ? planted_nan() : change;
  }

  Number element(Side side, Index position) const {
    const Complex<double> value = (side == Side::x ? x_ : y_)[position];
    return {value.re, value.im};
  }

  Number value_of_term(Number x, Number y) const {
    const auto narrowed = [](Number number) {
      return Complex<double>{static_cast<double>(number.real()),
                             static_cast<double>(number.imag())};
    };
    long double sums[2] = {};
    for (const auto& [part, a, b] : op_.products(parts_of(problem_.type), narrowed(x), narrowed(y)))
      sums[part] += static_cast<long double>(a) * b;
    return {sums[0], sums[1]};
  }

  long double size_of_term(Number x, Number y) const {
    return op_.reads_y ? magnitude_of(x) * magnitude_of(y) : magnitude_of(value_of_term(x, y));
  }

  long double finish(long double sum) const {
    return finish_->of(op_.has_signed_terms ? sum : std::max(sum, 0.0L));
  }

  long double old_sum(Index entry) const { return finish_->sum_behind(reference_.exact[entry]); }

  // The most that rounding costs `terms` large terms, as a share of their magnitude.
  long double own_rounding(int terms) const {
    const int products = terms * parts_of(problem_.type);
    return finish_->error_of_large_terms(products, accumulator_roundoff(model_)) +
           input_error(model_) + std::ldexp(1.0L, -format_of(model_.result).precision);
  }

  // One whose elements are not shared.
  Side choose_side() { return x_unshared_ && (!y_unshared_ || random_.coin()) ? Side::x : Side::y; }

  // Times a random number of either sign, between a half and one, and rounded to the type.
  Number shrunk(Number number) {
    const long double scale =
        random_.significand(format_of(problem_.type).precision) / (random_.coin() ? 2 : -2);
    return {round_to(problem_.type, static_cast<double>(scale * number.real())),
            round_to(problem_.type, static_cast<double>(scale * number.imag()))};
  }

  std::optional<Place> unused_term(const Change& change, std::optional<Index> output = {}) {
    if (!output) output = random_.output(extent_);
    const Index k = random_.position(extent_.length_of(*output));
    const TermPositions at = op_.term(problem_, *output, k);
    const auto is_edited = [&](const Edit& edit) {
      return edit.position == (edit.side == Side::x ? at.x : at.y);
    };
    if (std::any_of(change.edits.begin(), change.edits.end(), is_edited)) return std::nullopt;
    return Place{*output, k, at};
  }

  // Of an entry that has gained `terms` products, of the magnitude `added`.
  long double tolerance(Index entry, long double answer, long double added, int terms) const {
    const double old_answer = reference_.exact[entry];
    const long double magnitude = reference_.magnitude[entry];
    const Index products =
        extent_.length_of(entry / parts_) * op_.products_per_term(parts_of(problem_.type));
    const long double background = background_factor(model_, products) * magnitude;
    const long double peak = finish_->rescales ? finish(background + added) : background + added;
    if (!std::isfinite(old_answer) ||
        !(peak < std::ldexp(1.0L, narrower_format(model_).greatest_exponent))) {
      return HUGE_VALL;
    }
    const auto rounded = static_cast<double>(answer);
    const FloatFormat format = format_of(natural_scalar(problem_.type));
    // A narrowed sum may be cut off, and then an addition can err by more than its smaller operand.
    const bool may_truncate = model_.lower && model_.lower->accumulator_bits < format.precision;
    const long double slope = finish_->slope(answer);
    const long double any_order =
        may_truncate ? HUGE_VALL
                     : slope * (background + own_rounding(terms) * (background + added)) +
                           ulp_of(0, narrower_format(model_));
    // The old answer was rounded, and the new one is worked out in long double.
    const long double old_rounding =
        ulp_of(old_answer, format) * finish_->carried(old_answer, answer);
    return std::min(any_order, bounds_[entry].of(magnitude + added, rounded).value_or(HUGE_VALL)) +
           old_rounding + ulp_of(rounded, format) + slope * added * 0x1p-57L;
  }

  std::optional<int> planted_exponent(Index output, bool huge) const {
    const FloatFormat sums = narrower_format(model_);
    const FloatFormat inputs = input_format(model_, problem_.type);
    const Index entry = output * parts_;
    const long double magnitude =
        std::max(reference_.magnitude[entry], reference_.magnitude[entry + parts_ - 1]);
    const int headroom = std::ilogb(kSizeSpread * terms_per_call_) + 2;

    const int most = std::min({(sums.greatest_exponent - headroom) * finish_->degree,
                               op_.factors * largest_factor_exponent(inputs), kLargestExponent});
    const int usual = magnitude > 0 ? std::ilogb(magnitude / extent_.length_of(output)) : 0;
    for (int exponent = std::max(usual, std::max(sums.least_exponent / 2, inputs.least_exponent));
         exponent <= most; ++exponent) {
      const long double size = std::ldexp(1.0L, exponent);
      const long double added = kSizeSpread * terms_per_call_ * size;
      const long double total = std::fabs(old_sum(entry)) + added;
      const long double missed = size / finish_->degree * finish_->slope(finish(total));
      if (kMargin * tolerance(entry, finish(total), added, terms_per_call_) > missed) continue;
      if (!huge || magnitude == 0) return exponent;
      return std::clamp(std::ilogb(magnitude) + sums.precision, exponent, most);
    }
    return std::nullopt;
  }

  // An element of a matrix product's x meets a whole row of y.
  void replace(const Place& term, std::optional<Number> x, std::optional<Number> y,
               Change& change) {
    const auto edit = [&](Side side, Index position, Number value) {
      change.edits.push_back(
          {side, position, {static_cast<double>(value.real()), static_cast<double>(value.imag())}});
    };
    if (x) edit(Side::x, term.at.x, *x);
    if (y) edit(Side::y, term.at.y, *y);
    const Index columns = op_.result_columns(problem_).value_or(1);
    const Number old_x = element(Side::x, term.at.x);
    for (Index column = 0; column < columns; ++column) {
      const Index output = term.output / columns * columns + column;
      const Number old_y = element(Side::y, op_.term(problem_, output, term.k).y);
      Effect& effect = effects_[output];
      const Number new_x = x.value_or(old_x);
      const Number new_y = y.value_or(old_y);
      effect.difference += value_of_term(new_x, new_y) - value_of_term(old_x, old_y);
      effect.magnitude += size_of_term(new_x, new_y);
      ++effect.terms;
    }
  }

  void replace(const Place& term, Side side, Number value, Change& change) {
    replace(term, side == Side::x ? std::optional(value) : std::nullopt,
            side == Side::y ? std::optional(value) : std::nullopt, change);
  }

  // Where signs do not count, they vary, so that a kernel must ignore them.
  void plant_element(const Place& term, int exponent, double sign, Change& change) {
    const double size = std::ldexp(random_.significand(format_of(Type::f64).precision), exponent);
    if (!op_.has_signed_terms && random_.coin()) sign = -sign;
    replace(term, Side::x, round_to(problem_.type, sign * std::pow(size, 1.0 / op_.factors)),
            change);
  }

  // A new factor is as wide as the type. One that other terms share stays as it is, and at times so
  // does either of the others, since a cache may watch only one operand.
  bool plant(const Place& term, int exponent, double sign, Change& change) {
    if (!op_.reads_y) {
      plant_element(term, exponent, sign, change);
      return true;
    }
    const int least = input_format(model_, problem_.type).least_exponent;
    const int most = largest_factor_exponent(input_format(model_, problem_.type));
    const auto factor = [&](int power) {
      return Number(std::ldexp(random_.significand(format_of(problem_.type).precision), power));
    };
    const Side side = choose_side();
    const bool in_x = side == Side::x;
    if (x_unshared_ && y_unshared_ && random_.coin()) {
      const int small =
          std::clamp(random_.between(kSmallestFactorExponent, 0), std::max(least, exponent - most),
                     std::min(most, exponent - least));
      const int of_x = in_x ? exponent - small : small;
      replace(term, factor(of_x) * Number(sign), factor(exponent - of_x), change);
      return true;
    }
    const Number kept = in_x ? element(Side::y, term.at.y) : element(Side::x, term.at.x);
    if (!std::isnormal(magnitude_of(kept)) || std::ilogb(magnitude_of(kept)) < least) return false;
    const int power = exponent - std::ilogb(magnitude_of(kept));
    if (power < least || power > most) return false;
    replace(term, side, factor(power) * Number(kept.real() < 0 ? -sign : sign), change);
    return true;
  }

  Change finished(Change change) {
    for (const auto& [output, effect] : std::exchange(effects_, {})) {
      for (int part = 0; part < parts_; ++part) {
        const Index entry = output * parts_ + part;
        const long double answer = finish(
            old_sum(entry) + (part == 0 ? effect.difference.real() : effect.difference.imag()));
        change.answers[entry] = {answer, tolerance(entry, answer, effect.magnitude, effect.terms)};
      }
    }
    return change;
  }

  // They share a sign, so that the loss of several cannot cancel.
  Change planted(bool huge) {
    Change change;
    const double sign = random_.coin() ? 1 : -1;
    std::optional<int> exponent;
    for (int tries = 0, done = 0; tries < kTriesPerTerm * terms_per_call_ && done < terms_per_call_;
         ++tries) {
      const std::optional<Place> term = unused_term(change);
      if (term && (tries == 0 || extent_.outputs > 1))
        exponent = planted_exponent(term->output, huge);
      if (term && exponent && plant(*term, *exponent, sign, change)) ++done;
    }
    return finished(std::move(change));
  }

  // Other factors with the same product: negated, and far from the ends of the range also rescaled.
  void rebalance(const Place& term, Change& change) {
    const FloatFormat range = input_format(model_, problem_.type);
    const Complex<double> x = x_[term.at.x];
    const Complex<double> y = y_[term.at.y];
    double scale = random_.coin() ? -2 : -0.5;
    for (const double part : {x.re, x.im, y.re, y.im}) {
      if (part != 0 &&
          (!std::isfinite(part) || std::abs(std::ilogb(part)) > range.greatest_exponent / 2))
        scale = -1;
    }
    change.edits.push_back({Side::x, term.at.x, {x.re * scale, x.im * scale}});
    change.edits.push_back({Side::y, term.at.y, {y.re / scale, y.im / scale}});
  }

  // Without y, the same sum has two of its elements in each other's place.
  void swap(const Place& term, Change& change) {
    const std::optional<Place> other = unused_term(change, term.output);
    if (!other || other->k == term.k) return;
    change.edits.push_back({Side::x, term.at.x, x_[other->at.x]});
    change.edits.push_back({Side::x, other->at.x, x_[term.at.x]});
  }

  // Terms far smaller than the result get a new value, which ends no cancellation.
  Change slight(Keeps keeps) {
    Change change;
    change.is_telling = false;
    const bool both_free = x_unshared_ && y_unshared_;
    for (int tries = 0; tries < kTriesPerTerm * kFewestTerms && change.edits.size() < kMostTerms;
         ++tries) {
      const std::optional<Place> term = unused_term(change);
      if (!term || random_.coin()) continue;
      const Number x = element(Side::x, term->at.x);
      const Number y = element(Side::y, term->at.y);
      const bool is_small =
          size_of_term(x, y) * 4 * kMostTerms < std::fabs(old_sum(term->output * parts_));
      if (is_small && (keeps != Keeps::sums || (op_.reads_y && !both_free))) {
        const Side side = choose_side();
        replace(*term, side, shrunk(side == Side::x ? x : y), change);
      } else if (both_free) {
        rebalance(*term, change);
      } else if (!op_.reads_y) {
        swap(*term, change);
      }
    }
    return finished(std::move(change));
  }

  // With strides of zero, one element of x is in every term, and scales the whole sum.
  Change rescaled() {
    const Number x = element(Side::x, 0);
    if (distinct_elements(problem_.x.layout) > 1 || extent_.outputs > 1 ||
        !std::isnormal(magnitude_of(x)))
      return {};
    const Number value = shrunk(x);
    const Number old_answer(reference_.exact[0], parts_ == 2 ? reference_.exact[1] : 0);
    const Number ratio = value_of_term(value, 1) / value_of_term(x, 1);
    const Number answer = (op_.has_signed_terms ? ratio : finish(ratio.real())) * old_answer;
    const double slack = 4 * ulp_of(static_cast<double>(magnitude_of(old_answer)),
                                    format_of(natural_scalar(problem_.type)));
    Change change{
        {{Side::x, 0, {static_cast<double>(value.real()), static_cast<double>(value.imag())}}}, {}};
    for (int part = 0; part < parts_; ++part) {
      change.answers[part] = {
          part == 0 ? answer.real() : answer.imag(),
          std::isfinite(magnitude_of(old_answer)) ? tolerances_[part] + slack : HUGE_VAL};
    }
    return change;
  }

  const Operation& op_ = operation(problem_.op);
  const std::shared_ptr<const Finish> finish_ = finish_of(problem_);
  const int parts_ = result_parts(problem_);  // Of an output.
  const EntryBounds bounds_{model_, problem_};
  const bool x_unshared_ = is_unshared(problem_, Side::x);
  const bool y_unshared_ = is_unshared(problem_, Side::y);
  int terms_per_call_ = 1;
  std::map<Index, Effect> effects_;  // Of the change that is being made.
};

}  // namespace

std::unique_ptr<Changes> JudgedOperation::changes(const ChangeBasis& basis) const {
  return std::make_unique<SumChanges>(basis);
}

}  // namespace dotbench::bench
