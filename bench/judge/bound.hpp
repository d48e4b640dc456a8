// How far rounding alone can take a sum from the exact one. docs/error-bounds.md derives these.
#pragma once

#include <optional>

#include "judge/judged_operation.hpp"

namespace dotbench::bench {

// The lesser precision and the lesser range of the accumulator and the result.
FloatFormat narrower_format(const ErrorModel& model);

// What survives of an element of that type.
FloatFormat input_format(const ErrorModel& model, Type type);

// The relative error of one operation, and that of a product from its factors being cut. Bits that
// are declared away may be cut off rather than rounded.
long double accumulator_roundoff(const ErrorModel& model);
long double input_error(const ErrorModel& model);

// The model of a kernel that keeps only so many bits.
ErrorModel keeping(int bits, ErrorModel model, Type type);

// For the real sums of `products` products each that make up the problem's result.
class ErrorBound {
 public:
  ErrorBound(const ErrorModel& model, const Problem& problem, Index products);
  ErrorBound(const ErrorModel& model, const Problem& problem)
      : ErrorBound(model, problem, products_per_sum(problem)) {}

  // The most that a result may differ from `exact`, the exact sum rounded to the type's result,
  // when the sum of |xy| is `magnitude`. Nothing if the sum may overflow on its way.
  std::optional<long double> of(long double magnitude, double exact) const;

 private:
  bool correctly_rounded_;
  std::shared_ptr<const Finish> finish_;
  FloatFormat exact_format_;
  long double growth_;
  long double ceiling_;
  long double ceiling_of_sum_;
  long double per_magnitude_;
  long double per_result_;
  long double floor_;
};

// The bound of each entry, which follows from its own number of terms.
class EntryBounds {
 public:
  EntryBounds(const ErrorModel& model, const Problem& problem);
  const ErrorBound& operator[](Index entry) const;

 private:
  Extent extent_;
  std::vector<Index> lengths_;
  std::vector<ErrorBound> by_length_;
};

}  // namespace dotbench::bench
