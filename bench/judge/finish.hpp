// What turns an exact sum into a result, as a value and as an interval. This one leaves it as it
// is. Each is made for sums of one length.
#pragma once

#include <cmath>

#include "dotbench/core/exact_sum.hpp"
#include "model/error_model.hpp"

namespace dotbench::bench {

// (1 + u)^roundings - 1
inline long double growth(long double u, Index roundings) {
  return std::expm1(static_cast<long double>(roundings) * std::log1p(u));
}

// An error of at most `of_magnitude` times the result that no negative term would leave, plus
// `of_result` times the result, plus `floor`.
struct ErrorShares {
  long double of_magnitude = 0;
  long double of_result = 0;
  long double floor = 0;
};

// How a kernel adds one sum.
struct Arithmetic {
  Index products = 0;
  bool in_any_order = false;
  long double roundoff = 0;  // Of one operation.
  long double result_roundoff = 0;
  long double lost_per_product = 0;  // To underflow or a flush.
  long double underflow = 0;         // Of one operation that does not flush.
};

class Finish {
 public:
  virtual ~Finish() = default;

  bool rounds = false;    // Even an exact sum gives a rounded result.
  bool rescales = false;  // A sound kernel keeps the sum in range wherever the result is.
  int degree = 1;         // The sum grows as this power of the result.

  virtual long double of(long double sum) const { return sum; }
  virtual long double sum_behind(long double result) const { return result; }
  // As a kernel computes it.
  virtual double in_double(double sum) const { return sum; }
  // Rounded once.
  virtual float rounded(const ExactSum<float>& sum) const { return sum.round(); }
  virtual double rounded(const ExactSum<double>& sum) const { return sum.round(); }

  // An error e in the sum moves that result by at most reach(result, e), which is at most
  // slope(result) * e.
  virtual long double slope(long double /*result*/) const { return 1; }
  virtual long double reach(long double result, long double error) const {
    return slope(result) * error;
  }
  // How many times the rounding of an old result counts in a new one that is derived from it.
  virtual long double carried(double /*old_result*/, long double /*result*/) const { return 1; }

  // The worst error of a result, from that of its sum.
  virtual ErrorShares error(ErrorShares of_sum, const Arithmetic& /*arithmetic*/) const {
    return of_sum;
  }
  // The most that rounding costs a few large products among small ones, as a share of them.
  virtual long double error_of_large_terms(int products, long double roundoff) const {
    return (products + 3) * roundoff;
  }
  // The squares of the values that one loop rounds, in the result's units. `of_sums` is that of the
  // partial sums of `count` terms that add up to `sum`.
  virtual long double squared_partials(long double of_sums, long double /*count*/,
                                       long double /*sum*/) const {
    return of_sums;
  }

  // Where it rounds, sums of small integers leave these bits free, so that one unit still shows.
  static constexpr int kSpareBits = 5;
  virtual int spare_bits(const ErrorModel& /*model*/) const { return rounds ? kSpareBits : 0; }
  // Whether a result that differs from `exact` still comes from the right integer.
  virtual bool shows_exact_sum(double /*value*/, double /*exact*/, long double /*magnitude*/,
                               const ErrorModel& /*model*/) const {
    return false;
  }
};

}  // namespace dotbench::bench
