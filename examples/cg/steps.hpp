// The three steps of an iteration of conjugate gradients, as functions of one row. The host and the
// GPU get the same bits from them: each row is added from left to right, and every product is an
// explicit fused multiply-add, so that no compiler has a choice to make.
#pragma once

#include <cmath>
#include <dotbench/core/summands.hpp>
#include <variant>

namespace cg {

using dotbench::Index;
using Product = dotbench::Product<double>;

// The five-point Laplacian on a square grid, which needs no storage.
struct Poisson {
  int side;

  DOTBENCH_HOST_DEVICE double row_times(int row, const double* v) const {
    const int column = row % side;
    double sum = 0;
    if (row >= side) sum = std::fma(-1.0, v[row - side], sum);
    if (column > 0) sum = std::fma(-1.0, v[row - 1], sum);
    sum = std::fma(4.0, v[row], sum);
    if (column < side - 1) sum = std::fma(-1.0, v[row + 1], sum);
    if (row < side * (side - 1)) sum = std::fma(-1.0, v[row + side], sum);
    return sum;
  }
};

// Compressed sparse rows, each with its columns in ascending order.
struct SparseRows {
  const int* starts;
  const int* columns;
  const double* values;

  DOTBENCH_HOST_DEVICE double row_times(int row, const double* v) const {
    double sum = 0;
    for (int k = starts[row]; k < starts[row + 1]; ++k) {
      sum = std::fma(values[k], v[columns[k]], sum);
    }
    return sum;
  }
};

// q = A p, and a term of p·q. Here p has the rows of all ranks. Other vectors have this rank's.
template <class Matrix>
struct Multiply {
  Matrix a;
  int first_row;
  const double* whole_p;
  double* q;

  DOTBENCH_HOST_DEVICE Product operator()(Index i) const {
    const int row = first_row + static_cast<int>(i);
    const Product term{whole_p[row], a.row_times(row, whole_p)};
    q[i] = term.y;
    return term;
  }
};

// x += αp and r −= αq, and a term of the new r·r. A GPU runs some iterations ahead of the host, so
// once r·r is small enough, x and r stay as they are.
struct Update {
  const double* rr;
  const double* pq;
  double rr_goal;
  const double* p;
  const double* q;
  double* x;
  double* r;

  struct Scalars {
    double alpha;
    bool done;
  };

  DOTBENCH_HOST_DEVICE Scalars scalars() const { return {*rr / *pq, *rr <= rr_goal}; }

  // A kernel with its own loop can work out the scalars once.
  DOTBENCH_HOST_DEVICE Product operator()(Index i, const Scalars* known = nullptr) const {
    const double p_i = p[i], q_i = q[i], x_i = x[i];
    double r_i = r[i];
    const auto [alpha, done] = known != nullptr ? *known : scalars();
    r_i = done ? r_i : std::fma(-alpha, q_i, r_i);
    x[i] = done ? x_i : std::fma(alpha, p_i, x_i);
    r[i] = r_i;
    return {r_i, r_i};
  }
};

// p = r + βp. rr[0] is the old r·r, and rr[1] the new.
struct NewDirection {
  const double* rr;
  const double* r;
  double* p;

  DOTBENCH_HOST_DEVICE void operator()(Index i) const {
    const double r_i = r[i], p_i = p[i];
    p[i] = std::fma(rr[1] / rr[0], p_i, r_i);
  }
};

// The terms of a step, read back after it has run.
struct Operands {
  const double* x;
  const double* y;

  DOTBENCH_HOST_DEVICE Product operator()(Index i) const { return {x[i], y[i]}; }
};

// A step and the dot that follows it. With Operands as the step, there is only the dot.
struct StepWithDot {
  Index rows;
  std::variant<Multiply<Poisson>, Multiply<SparseRows>, Update, Operands> step;
  Operands operands;
};

}  // namespace cg
