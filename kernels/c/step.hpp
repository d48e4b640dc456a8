// One call of the header-only library, as plain data. The code that runs a step is slow to compile,
// so it knows nothing else of the C interface.
#pragma once

#include <cstdint>

#include "dotbench/core/axis.hpp"
#include "dotbench/core/numbers.hpp"
#include "dotbench/core/view.hpp"

namespace dotbench::c {

inline constexpr int kViewRank = 4;

// The arguments of a View.
struct Operand {
  const void* buffer;
  Index capacity;
  Index offset;
  int rank;
  Index shape[kViewRank];
  Index strides[kViewRank];

  template <class T>
  View<T> view() const {
    const auto* at = static_cast<const T*>(buffer);
    const Index *n = shape, *s = strides;
    if (rank == 1) return {at + offset, n[0], s[0]};
    if (rank == 2) return {at, capacity, offset, {n[0], n[1]}, {s[0], s[1]}};
    if (rank == 3) return {at, capacity, offset, {n[0], n[1], n[2]}, {s[0], s[1], s[2]}};
    return {at, capacity, offset, {n[0], n[1], n[2], n[3]}, {s[0], s[1], s[2], s[3]}};
  }
};

enum class Routine : std::uint8_t {
  dot,
  dotc,
  gather32,
  gather64,
  iamax,
  iamin,
  sum,
  asum,
  nrm2,
  mean,
  var,
  cosine,
  sqdist,
  dot_rows,  // These reduce the last dimensions.
  dotc_rows,
  sum_rows,
  asum_rows,
  nrm2_rows,
  mean_rows,
  var_rows,
  cosine_rows,
  sqdist_rows,
};

struct Step {
  Routine call;
  bool exact;
  Operand x, y, index;
  Index base;
  void* result;
  Index results = 1;  // How many it writes there.
  Index ddof = 0;
  int reduced = 1;  // How many dimensions a routine of rows reduces.

  int axis() const {
    if (reduced == 1) return x.rank - 1;
    return detail::several_axes(((1U << reduced) - 1) << (x.rank - reduced));
  }
};

// What asum and nrm2 give.
template <class T>
struct Magnitude {
  using Type = Result<T>;
};
template <class Real>
struct Magnitude<Complex<Real>> {
  using Type = Real;
};

template <class T>
void run_on_cpu(const Step& step, int threads);

}  // namespace dotbench::c
