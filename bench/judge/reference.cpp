#include "judge/reference.hpp"

#include <atomic>
#include <cmath>
#include <type_traits>

#include "judge/judged_operation.hpp"
#include "judge/pieces.hpp"
#include "support/long_arrays.hpp"

namespace dotbench::bench {
namespace {

// A reference with more entries is cheap beside the memory that keeping it would take.
constexpr std::size_t kMostKeptEntries = 4096;

struct KahanSum {
  long double sum = 0;
  long double excess = 0;

  void add(long double term) {
    const long double corrected = term - excess;
    const long double next = sum + corrected;
    excess = std::isfinite(next) ? (next - sum) - corrected : 0;
    sum = next;
  }
};

// Real products on their way into a sum. A loop over these keeps the long doubles in registers,
// whose loads and stores would otherwise take most of the time.
struct Pending {
  static constexpr int kCapacity = 256;
  double x[kCapacity];
  double y[kCapacity];
  int count = 0;

  void push(double a, double b) {
    x[count] = a;
    y[count++] = b;
  }
};

// One entry of a result.
struct Answer {
  double exact = 0;
  long double kahan = 0;
  long double magnitude = 0;
  double kahan_rel_error = 0;
};

template <class Real>
struct RealSum {
  ExactSum<Real> exact{};
  KahanSum kahan;
  long double magnitude = 0;

  void add(const Pending& pending) {
    KahanSum running = kahan;
    long double sizes = 0;
    for (int i = 0; i < pending.count; ++i) {
      const double x = pending.x[i];
      const double y = pending.y[i];
      exact.add(static_cast<Real>(x), static_cast<Real>(y));
      const long double product = static_cast<long double>(pending.x[i]) * pending.y[i];
      running.add(product);
      if (detail::is_finite(x) && detail::is_finite(y)) sizes += std::fabs(product);
    }
    kahan = running;
    magnitude += sizes;
  }

  void merge(const RealSum& other) {
    exact.merge(other.exact);
    kahan.add(other.kahan.sum);
    kahan.add(-other.kahan.excess);
    magnitude += other.magnitude;
  }

  Answer finish(const Finish& by) {
    const Real rounded = exact.round();
    Answer answer{by.rounds ? by.rounded(exact) : rounded, by.of(kahan.sum), magnitude, 0};
    if (!std::isfinite(rounded) || rounded == 0) return answer;
    // The exact sum is peeled off in rounded slices, until they pass long double's precision.
    long double difference = kahan.sum;
    Real slice = rounded;
    for (int bits = 0; bits < 96 && slice != 0; bits += detail::Format<Real>::kPrecision) {
      difference -= slice;
      exact.add(slice, -1);
      slice = exact.round();
    }
    answer.kahan_rel_error = static_cast<double>(std::fabs(difference / rounded)) / by.degree;
    return answer;
  }
};

// The structure test's small integers add up exactly in a double, and several times as fast.
template <class Real>
struct IntegerSum {
  double sum = 0;
  double magnitude = 0;

  void add(const Pending& pending) {
    IntegerSum block;
    for (int i = 0; i < pending.count; ++i) {
      block.sum += pending.x[i] * pending.y[i];
      block.magnitude += std::fabs(pending.x[i] * pending.y[i]);
    }
    merge(block);
  }
  void merge(const IntegerSum& other) {
    sum += other.sum;
    magnitude += other.magnitude;
  }
  Answer finish(const Finish& by) const {
    return {static_cast<Real>(by.in_double(sum)), by.in_double(sum), magnitude, 0};
  }
};

template <class Sum>
struct ComplexSum {
  Sum parts[2];

  void merge(const ComplexSum& other) {
    for (const int p : {0, 1}) parts[p].merge(other.parts[p]);
  }
};

// Whether the terms are real, and those at consecutive positions have consecutive keys.
bool has_dense_sums(const Problem& problem) {
  const Operation& op = operation(problem.op);
  const auto is_dense = [&](const Layout& layout) {
    const bool by_rows = layout.rank == 2 && (op.takes_batch || problem.axis == 1);
    return (layout.rank == 1 || by_rows) && layout.strides[layout.rank - 1] == 1;
  };
  return parts_of(problem.type) == 1 && (op.y_follows_x || op.takes_axis) &&
         is_dense(problem.x.layout) && is_dense(array_of(problem, second_side(problem)).layout);
}

template <class Sum>
class Summer {
 public:
  explicit Summer(const Problem& problem)
      : problem_(problem),
        op_(operation(problem.op)),
        x_(problem, Side::x),
        y_(problem, second_side(problem)),
        parts_(result_parts(problem)),
        dense_(has_dense_sums(problem)),
        x_fill_(element_fill(problem, Side::x)),
        y_fill_(element_fill(problem, second_side(problem))) {}

  // All but its condition.
  Reference reference() const {
    const Extent extent = op_.extent(problem_);
    const Index entries = extent.outputs * parts_;
    Reference reference{zeros<double>(entries), zeros<long double>(entries),
                        zeros<long double>(entries)};
    const auto by = finish_of(problem_);
    std::atomic<double> worst = 0;
    const auto finish = [&](Index output, ComplexSum<Sum>& sum) {
      for (int p = 0; p < parts_; ++p) {
        const Answer answer = sum.parts[p].finish(*by);
        reference.exact[output * parts_ + p] = answer.exact;
        reference.kahan[output * parts_ + p] = answer.kahan;
        reference.magnitude[output * parts_ + p] = answer.magnitude;
        double seen = worst;
        while (seen < answer.kahan_rel_error &&
               !worst.compare_exchange_weak(seen, answer.kahan_rel_error)) {
        }
      }
    };
    add_in_pieces(
        extent, [this](auto... range) { return add_terms(range...); }, finish);
    reference.kahan_rel_error = worst;
    return reference;
  }

 private:
  // Most terms of a check are these, so they get a loop that looks for no element.
  __attribute__((flatten)) Sum add_dense_integers(Index output, Index begin, Index end) const {
    const TermPositions first = op_.term(problem_, output, begin);
    const Index x_key = x_fill_.keys.offset_of(first.x);
    const Index y_key = y_fill_.keys.offset_of(first.y);
    Generator x = x_fill_.elements;
    Generator y = y_fill_.elements;
    x.data = y.data = Data::small_integers;

    Sum sum;
    for (Index k = 0; k < end - begin; ++k) {
      const double element = x.value(x_key + k, 0);
      if (element == 0) continue;
      const double factor = op_.reads_y ? y.value(y_key + k, 0) : element;
      const auto [part, a, b] = op_.products(1, {element, 0}, {factor, 0}).items[0];
      sum.merge({a * b, std::fabs(a * b)});
    }
    return sum;
  }

  ComplexSum<Sum> add_terms(Index output, Index begin, Index end) const {
    if constexpr (std::is_same_v<Sum, IntegerSum<float>> ||
                  std::is_same_v<Sum, IntegerSum<double>>) {
      const auto at = [&](Index k) { return op_.term(problem_, output, k).x - k; };
      if (dense_ && begin < end && at(begin) == at(end - 1))
        return {{add_dense_integers(output, begin, end), {}}};
    }
    const bool sparse = problem_.recipe.period_bits > 0;
    const int element_parts = parts_of(problem_.type);
    ComplexSum<Sum> sum;
    Pending parts[2];
    const auto flush = [&] {
      for (int p = 0; p < parts_; ++p) {
        sum.parts[p].add(parts[p]);
        parts[p].count = 0;
      }
    };
    for (Index k = begin; k < end; ++k) {
      if (parts[0].count == Pending::kCapacity) flush();
      const TermPositions at = op_.term(problem_, output, k);
      const Complex<double> x = x_[at.x];
      if (sparse && x.re == 0 && x.im == 0) continue;
      for (const auto& [part, a, b] : op_.products(element_parts, x, op_.reads_y ? y_[at.y] : x))
        parts[part].push(a, b);
    }
    flush();
    return sum;
  }

  const Problem& problem_;
  const Operation& op_;
  ElementReader x_;
  ElementReader y_;
  int parts_;
  bool dense_;
  Fill x_fill_;
  Fill y_fill_;
};

template <class Real>
Reference sum_reference(const Problem& problem) {
  const bool integers =
      problem.recipe.data == Data::small_integers && !problem.x.data && !problem.y.data;
  Reference reference = integers ? Summer<IntegerSum<Real>>(problem).reference()
                                 : Summer<RealSum<Real>>(problem).reference();
  long double magnitudes = 0;
  long double results = 0;
  const auto finish = finish_of(problem);
  // Nothing asks for the condition of many sums of integers.
  const bool is_wanted = !integers || static_cast<Index>(reference.exact.size()) < kLongArray;
  for (std::size_t i = 0; is_wanted && i < reference.exact.size(); ++i) {
    magnitudes += finish->of(reference.magnitude[i]);
    results += std::fabs(reference.exact[i]);
  }
  reference.condition =
      std::isfinite(results) ? static_cast<double>(2 * magnitudes / results) : std::nan("");
  return reference;
}

}  // namespace

Reference compute_reference(const Problem& problem) {
  return judged(problem.op).reference(problem);
}

Reference JudgedOperation::reference(const Problem& problem) const {
  return natural_scalar(problem.type) == Scalar::f64 ? sum_reference<double>(problem)
                                                     : sum_reference<float>(problem);
}

Reference reference_of(const Problem& problem, const KnownReferences& known,
                       KnownReferences& learned) {
  const std::string key = answer_key(problem);
  if (const auto found = known.find(key); found != known.end()) return found->second;
  Reference reference = compute_reference(problem);
  const bool slow = extent_of(problem).terms() >= kLeastParallelTerms;
  if (slow && !key.empty() && reference.exact.size() <= kMostKeptEntries) learned[key] = reference;
  return reference;
}

}  // namespace dotbench::bench
