// No tolerance can tell lost precision from a poor order of addition. So this places two terms
// among zeros, such that both products and their sum are exact in the kernel's formats: any error
// is loss.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "judge/bound.hpp"
#include "judge/judge.hpp"
#include "support/bisect.hpp"

namespace dotbench::bench {
namespace {

constexpr int kTinyExponent = -30;
constexpr int kLargeExponent = 10;
constexpr int kMostShift = 8;
constexpr int kBitsAboveRounding = 4;
constexpr int kPlacesTriedForSkips = 8;

// Where the operation reads no y, the element is the product of the two factors.
struct LoneTerm {
  Index k = 0;
  double x = 0;
  double y = 0;
};
using LoneTerms = std::vector<LoneTerm>;

// From 2 up, of just that many bits, in a pattern that two shorter numbers cannot hold between
// them.
double of_bits(int bits) {
  bits = std::max(bits, 1);
  return std::ldexp(static_cast<double>((Index{5} << (bits - 1)) / 3 | 1), 2 - bits);
}

// The most bits, below `full`, that pass. One bit does.
int most_bits(int full, const std::function<bool(int)>& passes) {
  return bisect(1, full, std::not_fn(passes)) - 1;
}

// Zeros cost no rounding.
ErrorBound bound_on_two_terms(const Problem& problem, ErrorModel model) {
  model.summation = Summation::any_order;
  return {model, problem, 2};
}

class Prober {
 public:
  Prober(const Problem& problem, const ErrorModel& model, const CallKernel& call)
      : problem_(zeros_like(problem)),
        op_(operation(problem.op)),
        finish_(finish_of(problem)),
        extent_(extent_of(problem)),
        call_(call),
        bound_(bound_on_two_terms(problem, model)),
        inputs_(input_format(model, problem.type)),
        sums_(narrower_format(model)),
        // Terms of one sign need a bit for their carry.
        sum_bits_(sums_.precision - (op_.has_signed_terms ? 0 : 1)),
        wide_bits_(std::min(inputs_.precision, sum_bits_)),
        narrow_bits_(op_.reads_y ? std::min(inputs_.precision, sum_bits_ - wide_bits_) : 0),
        shift_(
            std::min(sum_bits_ - wide_bits_ - narrow_bits_, op_.reads_y ? kMostShift : sum_bits_)),
        least_product_(
            std::max(sums_.least_exponent + sums_.precision, std::ilogb(model.least_among_zeros))),
        random_(scramble(problem.recipe.seed)) {}

  Verdict probe(int number) {
    output_ = random_.output(extent_);
    LoneTerms terms = {{number == 0 ? extent_.length_of(output_) - 1 : any_term()},
                       {number == 0 ? 0 : any_term()}};
    if (share_an_element(terms[0].k, terms[1].k)) terms.pop_back();
    const Factors factors = factors_of(number);
    const auto [of_a, of_b] = within_range(factors);

    // As integers, the first product is odd and the second is even, so their difference needs every
    // bit. Each operand gets one of the first factors.
    const bool first_in_x = random_.coin();
    LoneTerms ordinary = terms;
    for (std::size_t t = 0; t < terms.size(); ++t) {
      const double a =
          random_.significand(factors.first_bits - (t == 1 && factors.shift == 0 ? 1 : 0));
      const double b = random_.significand(std::max(factors.second_bits, 1));
      const auto place = [&](LoneTerm& term, double first, double second) {
        if (t == 1) first *= -std::ldexp(1.0, factors.shift / 2);
        if (t == 1) second *= std::ldexp(1.0, factors.shift - factors.shift / 2);
        term = first_in_x == (t == 0) ? LoneTerm{term.k, first, second}
                                      : LoneTerm{term.k, second, first};
      };
      place(terms[t], std::ldexp(a, of_a), std::ldexp(b, of_b));
      place(ordinary[t], 2 * a, 2 * b);
    }
    Verdict verdict{Kind::wrong_among_zeros, "", {result(terms)}, {exact_result(terms)}};
    if (verdict.value == verdict.exact) return {};
    verdict.evidence = describe_mismatch(problem_, verdict, 0);
    if (fails(terms)) name_the_loss(terms, ordinary, verdict);
    return verdict;
  }

 private:
  struct Factors {
    int first_bits;
    int second_bits;  // 0 for a power of two.
    int shift;        // How far the second product lies above the first.
    int first_exponent;
    int second_exponent;
  };

  // The first four: ordinary factors, a very small one, two that are small and equally wide, and
  // terms that are far apart. Later ones have random sizes.
  Factors factors_of(int number) {
    const int bits = wide_bits_ + narrow_bits_;
    const int tiniest = inputs_.least_exponent + inputs_.precision + 2;
    if (number == 0) return {wide_bits_, narrow_bits_, shift_, 1, 1};
    if (number == 1) {
      return {wide_bits_, narrow_bits_, shift_, std::min(tiniest, kTinyExponent),
              std::max(kTinyExponent - tiniest, 0)};
    }
    if (number == 2) return {bits - bits / 2, bits / 2, shift_, kTinyExponent, kTinyExponent};
    // A square is twice as far from the other, and must stand out from the finish's rounding.
    const int farthest = finish_->rounds ? std::max(sum_bits_ / op_.factors - kBitsAboveRounding, 0)
                                         : bits + shift_ - 2;
    if (number == 3) return {2, 0, farthest, 0, 0};
    return {wide_bits_, narrow_bits_, shift_, random_.between(kTinyExponent, kLargeExponent),
            random_.between(kTinyExponent, kLargeExponent)};
  }

  Index any_term() { return random_.below(extent_.length_of(output_)); }

  bool share_an_element(Index k, Index other) const {
    const TermPositions a = op_.term(problem_, output_, k);
    const TermPositions b = op_.term(problem_, output_, other);
    return problem_.x.layout.offset_of(a.x) == problem_.x.layout.offset_of(b.x) ||
           (op_.reads_y && problem_.y.layout.offset_of(a.y) == problem_.y.layout.offset_of(b.y));
  }

  // The nearest exponents at which both factors, and every bit of their product, are normal
  // numbers.
  std::pair<int, int> within_range(const Factors& factors) const {
    int wide = factors.first_exponent;
    int narrow = factors.second_exponent;
    if (!op_.reads_y) {
      const int least = std::max(inputs_.least_exponent, least_product_);
      return {
          std::min(std::max(wide + narrow, least), inputs_.greatest_exponent - 2 - factors.shift),
          0};
    }
    const int most = inputs_.greatest_exponent - 1 - shift_;
    wide = std::clamp(wide, inputs_.least_exponent, most);
    narrow = std::clamp(narrow, least_product_ - wide, sums_.greatest_exponent - 2 - shift_ - wide);
    return {wide, std::clamp(narrow, inputs_.least_exponent, most)};
  }

  double result(const LoneTerms& terms) const {
    Edits edits;
    for (const LoneTerm& term : terms)
      write_term(op_, op_.term(problem_, output_, term.k), factors_in_memory(term), edits);
    Values values = call_(problem_, edits);
    const double value = values[output_ * result_parts(problem_)];
    recycle_if_long(values);
    if (!finish_->rounds) return value;
    // Only the finish rounds, and a result within its bound counts as exact.
    const double exact = exact_result(terms);
    long double magnitude = 0;
    for (const LoneTerm& term : terms) magnitude += std::fabs(product_of(term));
    const bool is_within =
        std::fabs(value - exact) <= bound_.of(magnitude, exact).value_or(HUGE_VALL);
    return is_within ? exact : value;
  }

  std::pair<double, double> factors_in_memory(const LoneTerm& term) const {
    return {op_.reads_y ? term.x : round_to(problem_.type, term.x * term.y), term.y};
  }

  long double product_of(const LoneTerm& term) const {
    const auto [x, y] = factors_in_memory(term);
    const auto [part, a, b] = op_.products(1, {x, 0}, {y, 0}).items[0];
    return static_cast<long double>(a) * b;
  }

  double exact_result(const LoneTerms& terms) const {
    long double sum = 0;
    for (const LoneTerm& term : terms) sum += product_of(term);
    return static_cast<double>(finish_->of(sum));
  }

  bool passes(const LoneTerms& terms) const { return result(terms) == exact_result(terms); }
  // Twice and alike, so that a race is not taken for a loss.
  bool fails(const LoneTerms& terms) const {
    const double first = result(terms);
    return first != exact_result(terms) && identical(result(terms), first);
  }

  static void name(Verdict& verdict, Kind kind, std::string evidence) {
    verdict.kind = kind;
    verdict.evidence = std::move(evidence);
  }

  // One term, whose product has `bits` bits. The wide factor takes as many as it can.
  LoneTerms lone(Index k, bool wide_in_x, int bits) const {
    const int narrow_bits = bits > wide_bits_ ? std::max(bits - wide_bits_, 2) : 0;
    const double wide = of_bits(bits - narrow_bits);
    const double narrow = of_bits(narrow_bits);
    return {{k, wide_in_x ? wide : narrow, wide_in_x ? narrow : wide}};
  }

  static const char* formats_with(int bits) {
    return bits == 11 ? ", as in TF32 or f16" : bits == 8 ? ", as in bf16" : "";
  }

  void name_lost_bits(const char* where, int full, const std::function<LoneTerms(int)>& of_width,
                      Verdict& verdict) const {
    const int bits = most_bits(full, [&](int tried) { return passes(of_width(tried)); });
    name(verdict, Kind::loses_bits,
         fmt::format("its {} keep only {} of {} bits{}", where, bits, sums_.precision,
                     formats_with(bits)));
  }

  bool name_loss_in_lone_term(Index k, bool wide_in_x, Verdict& verdict) const {
    const int full = wide_bits_ + narrow_bits_;
    const LoneTerms widest = lone(k, wide_in_x, full);
    if (!fails(widest)) return false;
    if (!(std::fabs(result(widest) / exact_result(widest) - 1) < 0.25)) {
      verdict.kind = Kind::some_data_only;
      return true;
    }
    const int bits = most_bits(full, [&](int tried) { return passes(lone(k, wide_in_x, tried)); });
    // If only the inputs are cut, two that survive give a longer product.
    const bool in_inputs = op_.reads_y && bits < wide_bits_ &&
                           passes({{k, of_bits(bits), of_bits(std::min(bits, full - bits))}});
    name(verdict, Kind::loses_bits,
         fmt::format("its {} keep only {} of {} bits{}",
                     in_inputs     ? "inputs"
                     : op_.reads_y ? "products or sums"
                                   : "inputs or sums",
                     bits, in_inputs ? inputs_.precision : sums_.precision, formats_with(bits)));
    return true;
  }

  void name_the_loss(const LoneTerms& failed, const LoneTerms& ordinary, Verdict& verdict) {
    bool plain_terms_pass = true;
    for (std::size_t i = 0; i < kPlacesTriedForSkips; ++i) {
      const Index k = i < ordinary.size() ? ordinary[i].k : any_term();
      const double value = result({{k, 2, 2}});
      if (value == 0) {
        return name(verdict, Kind::skips_terms,
                    fmt::format("a lone term at position {} did not reach the result", k));
      }
      plain_terms_pass &= value == exact_result({{k, 2, 2}});
    }
    if (!plain_terms_pass) return;
    for (const LoneTerm& term : ordinary) {
      if (name_loss_in_lone_term(term.k, true, verdict) ||
          name_loss_in_lone_term(term.k, false, verdict))
        return;
    }
    const auto balanced = [&](int bits) {
      return LoneTerms{{ordinary[0].k, of_bits(bits - bits / 2), of_bits(bits / 2)}};
    };
    if (fails(balanced(wide_bits_ + narrow_bits_))) {
      return name_lost_bits("products", wide_bits_ + narrow_bits_, balanced, verdict);
    }
    if (passes(ordinary)) {
      const auto is_lost_anywhere = [&](const LoneTerm& term) {
        const bool small = std::min(std::fabs(term.x), std::fabs(term.y)) < 1;
        return small && fails({{any_term(), term.x, term.y}});
      };
      const bool for_size = std::any_of(failed.begin(), failed.end(), is_lost_anywhere);
      verdict.kind = for_size ? Kind::skips_small : Kind::some_data_only;
      return;
    }
    const auto far_apart = [&](int bits) {
      return LoneTerms{
          {ordinary[0].k, 2, 2},
          {ordinary.back().k, std::ldexp(2.0, bits / 2), std::ldexp(2.0, (bits - 1) / 2)}};
    };
    const int full = wide_bits_ + narrow_bits_ + shift_;
    if (ordinary.size() == 1 || !passes(far_apart(2)) || !fails(far_apart(full))) return;
    name_lost_bits("sums", full, far_apart, verdict);
  }

  const Problem problem_;
  const Operation& op_;
  const std::shared_ptr<const Finish> finish_;
  const Extent extent_;
  const CallKernel& call_;
  const ErrorBound bound_;
  const FloatFormat inputs_;
  const FloatFormat sums_;
  const int sum_bits_;
  const int wide_bits_;
  const int narrow_bits_;  // 0 where the other factor must be a power of two.
  const int shift_;        // Of the second product, to reach the top of a sum that is wider still.
  const int least_product_;  // As an exponent.
  Random random_;
  Index output_ = 0;
};

}  // namespace

// It makes `probes` calls, and after a failure as many more as it takes to say what is lost.
Verdict JudgedOperation::test_precision(const Problem& problem, const ErrorModel& model, int probes,
                                        const CallKernel& call) const {
  if (extent(problem).terms() == 0 || !has_free_terms(problem)) return {};
  Prober prober(problem, model, call);
  for (int number = 0; number < probes; ++number) {
    Verdict verdict = prober.probe(number);
    if (verdict.failed()) return verdict;
  }
  return {};
}

}  // namespace dotbench::bench
