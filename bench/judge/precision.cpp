#include "judge/precision.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "judge/bound.hpp"
#include "judge/judge.hpp"

namespace dotbench::bench {
namespace {

constexpr int kTinyExponent = -30;
constexpr int kLargeExponent = 10;
constexpr int kMostShift = 8;
constexpr int kPlacesTriedForSkips = 8;

struct Term {
  Index k = 0;
  double x = 0;
  double y = 0;
};
using Terms = std::vector<Term>;

// From 2 up, of just that many bits, in a pattern that two shorter numbers cannot hold between
// them.
double of_bits(int bits) {
  bits = std::max(bits, 1);
  return std::ldexp(static_cast<double>((Index{5} << (bits - 1)) / 3 | 1), 2 - bits);
}

// The most bits, below `full`, that pass. One bit does.
int most_bits(int full, const std::function<bool(int)>& passes) {
  int low = 1;
  for (int high = full; high - low > 1;) {
    const int middle = (low + high) / 2;
    (passes(middle) ? low : high) = middle;
  }
  return low;
}

class Prober {
 public:
  Prober(const Problem& problem, const ErrorModel& model, const CallOnZeros& call)
      : problem_(problem),
        extent_(extent_of(problem)),
        call_(call),
        inputs_(input_format(model, problem.type)),
        sums_(narrower_format(model)),
        wide_bits_(std::min(inputs_.precision, sums_.precision)),
        narrow_bits_(std::min(inputs_.precision, sums_.precision - wide_bits_)),
        shift_(std::min(sums_.precision - wide_bits_ - narrow_bits_, kMostShift)),
        least_product_(
            std::max(sums_.least_exponent + sums_.precision, std::ilogb(model.least_among_zeros))),
        random_(scramble(problem.recipe.seed)) {}

  Verdict probe(int number) {
    output_ = random_.below(extent_.outputs);
    Terms terms = {{number == 0 ? extent_.length - 1 : random_.below(extent_.length)},
                   {number == 0 ? 0 : random_.below(extent_.length)}};
    if (share_an_element(terms[0].k, terms[1].k)) terms.pop_back();
    const Factors factors = factors_of(number);
    const auto [of_a, of_b] = within_range(factors.first_exponent, factors.second_exponent);

    // As integers, the first product is odd and the second is even, so their difference needs every
    // bit. Each operand gets one of the first factors.
    const bool first_in_x = random_.coin();
    Terms ordinary = terms;
    for (std::size_t t = 0; t < terms.size(); ++t) {
      const double a =
          random_.significand(factors.first_bits - (t == 1 && factors.shift == 0 ? 1 : 0));
      const double b = random_.significand(std::max(factors.second_bits, 1));
      const auto place = [&](Term& term, double first, double second) {
        if (t == 1) first *= -std::ldexp(1.0, factors.shift / 2);
        if (t == 1) second *= std::ldexp(1.0, factors.shift - factors.shift / 2);
        term = first_in_x == (t == 0) ? Term{term.k, first, second} : Term{term.k, second, first};
      };
      place(terms[t], std::ldexp(a, of_a), std::ldexp(b, of_b));
      place(ordinary[t], 2 * a, 2 * b);
    }
    Verdict verdict{Kind::wrong_among_zeros, "", {result(terms)}, {sum_of(terms)}};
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
    if (number == 3) return {2, 0, bits + shift_ - 2, 0, 0};
    return {wide_bits_, narrow_bits_, shift_, random_.between(kTinyExponent, kLargeExponent),
            random_.between(kTinyExponent, kLargeExponent)};
  }

  bool share_an_element(Index k, Index other) const {
    const TermPositions a = operation(problem_.op).term(problem_, output_, k);
    const TermPositions b = operation(problem_.op).term(problem_, output_, other);
    return problem_.x.layout.offset_of(a.x) == problem_.x.layout.offset_of(b.x) ||
           problem_.y.layout.offset_of(a.y) == problem_.y.layout.offset_of(b.y);
  }

  // The nearest exponents at which both factors, and every bit of their product, are normal
  // numbers.
  std::pair<int, int> within_range(int wide, int narrow) const {
    const int most = inputs_.greatest_exponent - 1 - shift_;
    wide = std::clamp(wide, inputs_.least_exponent, most);
    narrow = std::clamp(narrow, least_product_ - wide, sums_.greatest_exponent - 2 - shift_ - wide);
    return {wide, std::clamp(narrow, inputs_.least_exponent, most)};
  }

  double result(const Terms& terms) const {
    Edits edits;
    for (const Term& term : terms) {
      const TermPositions at = operation(problem_.op).term(problem_, output_, term.k);
      edits.insert(edits.end(), {{Side::x, at.x, {term.x, 0}}, {Side::y, at.y, {term.y, 0}}});
    }
    return call_(edits)[output_ * parts_of(problem_.type)];
  }

  static double sum_of(const Terms& terms) {
    double sum = 0;
    for (const Term& term : terms) sum += term.x * term.y;
    return sum;
  }

  bool passes(const Terms& terms) const { return result(terms) == sum_of(terms); }
  // Twice and alike, so that a race is not taken for a loss.
  bool fails(const Terms& terms) const {
    const double first = result(terms);
    return first != sum_of(terms) && identical(result(terms), first);
  }

  static void name(Verdict& verdict, Kind kind, std::string evidence) {
    verdict.kind = kind;
    verdict.evidence = std::move(evidence);
  }

  // One term, whose product has `bits` bits. The wide factor takes as many as it can.
  Terms lone(Index k, bool wide_in_x, int bits) const {
    const int narrow_bits = bits > wide_bits_ ? std::max(bits - wide_bits_, 2) : 0;
    const double wide = of_bits(bits - narrow_bits);
    const double narrow = of_bits(narrow_bits);
    return {{k, wide_in_x ? wide : narrow, wide_in_x ? narrow : wide}};
  }

  void name_lost_bits(const char* where, int full, const std::function<Terms(int)>& of_width,
                      Verdict& verdict) const {
    const int bits = most_bits(full, [&](int tried) { return passes(of_width(tried)); });
    name(verdict, Kind::loses_bits,
         fmt::format("its {} keep only {} of {} bits", where, bits, sums_.precision));
  }

  bool name_loss_in_lone_term(Index k, bool wide_in_x, Verdict& verdict) const {
    const int full = wide_bits_ + narrow_bits_;
    const Terms widest = lone(k, wide_in_x, full);
    if (!fails(widest)) return false;
    if (!(std::fabs(result(widest) / sum_of(widest) - 1) < 0.25)) {
      verdict.kind = Kind::some_data_only;
      return true;
    }
    const int bits = most_bits(full, [&](int tried) { return passes(lone(k, wide_in_x, tried)); });
    // If only the inputs are cut, two that survive give a longer product.
    const bool in_inputs =
        bits < wide_bits_ && passes({{k, of_bits(bits), of_bits(std::min(bits, full - bits))}});
    name(verdict, Kind::loses_bits,
         fmt::format("its {} keep only {} of {} bits", in_inputs ? "inputs" : "products or sums",
                     bits, in_inputs ? inputs_.precision : sums_.precision));
    return true;
  }

  void name_the_loss(const Terms& failed, const Terms& ordinary, Verdict& verdict) {
    bool plain_terms_pass = true;
    for (std::size_t i = 0; i < kPlacesTriedForSkips; ++i) {
      const Index k = i < ordinary.size() ? ordinary[i].k : random_.below(extent_.length);
      const double value = result({{k, 2, 2}});
      if (value == 0) {
        return name(verdict, Kind::skips_terms,
                    fmt::format("a lone term at position {} did not reach the result", k));
      }
      plain_terms_pass &= value == 4;
    }
    if (!plain_terms_pass) return;
    for (const Term& term : ordinary) {
      if (name_loss_in_lone_term(term.k, true, verdict) ||
          name_loss_in_lone_term(term.k, false, verdict))
        return;
    }
    const auto balanced = [&](int bits) {
      return Terms{{ordinary[0].k, of_bits(bits - bits / 2), of_bits(bits / 2)}};
    };
    if (fails(balanced(wide_bits_ + narrow_bits_))) {
      return name_lost_bits("products", wide_bits_ + narrow_bits_, balanced, verdict);
    }
    if (passes(ordinary)) {
      const auto is_lost_anywhere = [&](const Term& term) {
        const bool small = std::min(std::fabs(term.x), std::fabs(term.y)) < 1;
        return small && fails({{random_.below(extent_.length), term.x, term.y}});
      };
      const bool for_size = std::any_of(failed.begin(), failed.end(), is_lost_anywhere);
      verdict.kind = for_size ? Kind::skips_small : Kind::some_data_only;
      return;
    }
    const auto far_apart = [&](int bits) {
      return Terms{{ordinary[0].k, 2, 2},
                   {ordinary.back().k, std::ldexp(2.0, bits / 2), std::ldexp(2.0, (bits - 1) / 2)}};
    };
    const int full = wide_bits_ + narrow_bits_ + shift_;
    if (ordinary.size() == 1 || !passes(far_apart(2)) || !fails(far_apart(full))) return;
    name_lost_bits("sums", full, far_apart, verdict);
  }

  const Problem& problem_;
  const Extent extent_;
  const CallOnZeros& call_;
  const FloatFormat inputs_;
  const FloatFormat sums_;
  const int wide_bits_;
  const int narrow_bits_;  // 0 where the other factor must be a power of two.
  const int shift_;        // Of the second product, to reach the top of a sum that is wider still.
  const int least_product_;  // As an exponent.
  Random random_;
  Index output_ = 0;
};

}  // namespace

Problem zeros_like(const Problem& problem) {
  Problem zeros = problem;
  zeros.x.data = zeros.y.data = nullptr;
  zeros.recipe = {Data::zeros};
  return zeros;
}

// With strides of zero in both operands, no term can stand alone.
Verdict test_precision(const Problem& problem, const ErrorModel& model, int probes,
                       const CallOnZeros& call) {
  if (operation(problem.op).gives_index() || extent_of(problem).terms() == 0 ||
      (!is_unshared(problem, Side::x) && !is_unshared(problem, Side::y))) {
    return {};
  }
  Prober prober(problem, model, call);
  for (int number = 0; number < probes; ++number) {
    Verdict verdict = prober.probe(number);
    if (verdict.failed()) return verdict;
  }
  return {};
}

}  // namespace dotbench::bench
