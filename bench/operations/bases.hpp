// What the files of the operations start from. No other folder may include this one.
#pragma once

#include "judge/judge.hpp"

namespace dotbench::bench {

// Each operation's file defines its own.
template <Op kOp>
std::unique_ptr<const JudgedOperation> define();

// Sums of x * y.
class SumOfProducts : public JudgedOperation {
 public:
  SumOfProducts();
  TermProducts products(int parts, Complex<double> x, Complex<double> y) const override;
};

// Sums over x alone: one of the whole view, or one of each line along an axis.
class SumOfElements : public JudgedOperation {
 public:
  SumOfElements() { accepts_axis = takes_axis = true; }
  void check(const Problem& /*problem*/) const override {}
  // The elements as they are.
  TermProducts products(int parts, Complex<double> x, Complex<double> y) const override;
};

}  // namespace dotbench::bench
