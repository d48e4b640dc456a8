// A matrix product: a dot of each row of x with each column of y, row by row.
#include <fmt/format.h>

#include "judge/battery.hpp"
#include "model/case.hpp"
#include "operations/bases.hpp"

namespace dotbench::bench {
namespace {

constexpr Index kUsualSide = 64;

Arrange matrices(bool x_by_rows, bool y_by_rows) {
  return [=](Problem& problem, Index n) {
    problem.x = matrix(5, n, x_by_rows, 1);
    problem.y = matrix(n, 7, y_by_rows, 2);
  };
}

struct Gemm : SumOfProducts {
  Gemm() {
    name = "gemm";
    takes_matrices = true;
    remark_on_result = "row by row";
  }

  void check(const Problem& problem) const override {
    const Layout& x = problem.x.layout;
    const Layout& y = problem.y.layout;
    detail::check_gemm(x, y);
    // Its terms can be too many to count.
    detail::make_layout({x.shape[0], x.shape[1], y.shape[1]}, {0, 0, 0});
  }

  Shape usual_shape(const Case& c, Side /*side*/) const override { return {c.n, c.n}; }

  bool adapt(Case& c) const override {
    c.n = kUsualSide;
    return true;
  }

  void widen_vector(Layout& x, Layout& y) const override {
    if (x.rank == y.rank) return;
    if (x.rank == 1) x = detail::make_layout({1, x.shape[0]}, {x.shape[0], x.strides[0]});
    if (y.rank == 1) y = detail::make_layout({y.shape[0], 1}, {y.strides[0], 1});
  }

  Extent extent(const Problem& problem) const override {
    return {problem.x.layout.shape[0] * problem.y.layout.shape[1], problem.x.layout.shape[1]};
  }

  TermPositions term(const Problem& problem, Index output, Index k) const override {
    const Index columns = problem.y.layout.shape[1];
    return {output / columns * problem.x.layout.shape[1] + k, k * columns + output % columns};
  }

  std::optional<Index> result_columns(const Problem& problem) const override {
    return problem.y.layout.shape[1];
  }

  void add_checks(Battery& battery) const override {
    for (const bool x : {true, false}) {
      for (const bool y : {true, false}) {
        battery.add(fmt::format("order={},{}", x ? "row" : "col", y ? "row" : "col"),
                    Method::structure, {0, 1, 3, 67}, matrices(x, y),
                    "a matrix or the result is taken in the wrong order, or a leading dimension is "
                    "ignored");
      }
    }
    battery.add_timed({3, 67}, matrices(true, false));
    battery.add_rounding(matrices(true, false));
  }
};

}  // namespace

template <>
std::unique_ptr<const JudgedOperation> define<Op::gemm>() {
  return std::make_unique<Gemm>();
}

}  // namespace dotbench::bench
