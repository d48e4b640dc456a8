// What each operation means, stated once, so that little else needs to know its name.
#pragma once

#include <cmath>
#include <cstdint>

#include "dotbench/core/numbers.hpp"

namespace dotbench::bench {

struct Problem;

enum class Op : std::uint8_t { dot, dotc, gather, batched, iamax, iamin, gemm, sum, asum, nrm2 };
inline constexpr Op kAllOps[] = {Op::dot,   Op::dotc, Op::gather, Op::batched, Op::iamax,
                                 Op::iamin, Op::gemm, Op::sum,    Op::asum,    Op::nrm2};

enum class Reduction : std::uint8_t { sum, largest, smallest };

// What a term is. A magnitude is |re| + |im|, and the root of a sum of squares is taken.
enum class Summand : std::uint8_t { product, value, magnitude, square };

// Which elements of x and y meet in a term.
enum class Pairing : std::uint8_t {
  none,       // There is only x.
  positions,  // Those at the same position, all in one result.
  indices,    // Each of x, and the one of y that its index names.
  rows,       // Those at the same position, with a result for each row.
  matrices,   // Each row of x and each column of y.
};

// An operation as `outputs` reductions of `length` terms each.
struct Extent {
  Index outputs = 1;
  Index length = 0;

  Index terms() const { return outputs * length; }
};

// Logical positions in x and y.
struct TermPositions {
  Index x = 0;
  Index y = 0;
};

struct Operation {
  const char* name;
  Reduction reduction;
  Summand summand;
  Pairing pairing;
  bool conjugates;                // x, not y.
  void (*check)(const Problem&);  // Throws LayoutError.
  Extent (*extent)(const Problem&);
  TermPositions (*term)(const Problem&, Index output, Index k);

  bool reads_y() const { return pairing != Pairing::none; }
  bool gives_index() const { return reduction != Reduction::sum; }
  bool indexed() const { return pairing == Pairing::indices; }
  bool elementwise() const { return pairing == Pairing::positions || pairing == Pairing::rows; }
  bool takes_matrices() const { return pairing == Pairing::rows || pairing == Pairing::matrices; }
  bool sums_elements() const { return !gives_index() && !reads_y(); }  // These take an axis.
  bool takes_root() const { return summand == Summand::square; }
  bool has_signed_terms() const { return summand == Summand::product || summand == Summand::value; }
  bool can_cancel() const { return elementwise() || (sums_elements() && has_signed_terms()); }

  // How many numbers each output is, for elements of that many parts.
  int result_parts(int parts) const { return gives_index() || !has_signed_terms() ? 1 : parts; }

  // Calls `add(part, a, b)` for each real product a * b that a term adds to a part of its output.
  template <class Add>
  void for_each_product(int parts, Complex<double> x, Complex<double> y, Add&& add) const {
    if (summand == Summand::product) {
      add(0, x.re, y.re);
      if (parts == 1) return;
      const double x_im = conjugates ? -x.im : x.im;
      add(0, x_im, -y.im);
      add(1, x.re, y.im);
      add(1, x_im, y.re);
      return;
    }
    for (int part = 0; part < parts; ++part) {
      const double number = part == 0 ? x.re : x.im;
      if (summand == Summand::value) add(part, number, 1.0);
      if (summand == Summand::magnitude) add(0, std::fabs(number), 1.0);
      if (summand == Summand::square) add(0, number, number);
    }
  }
};

const Operation& operation(Op op);

}  // namespace dotbench::bench
