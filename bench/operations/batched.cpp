// A dot of each row of x with the same row of y, or with one y for all rows.
#include "judge/battery.hpp"
#include "model/case.hpp"
#include "operations/bases.hpp"

namespace dotbench::bench {
namespace {

constexpr Index kUsualTerms = Index{1} << 20;

struct Batched : SumOfProducts {
  Batched() {
    name = "batched";
    y_follows_x = takes_matrices = takes_batch = true;
    revealing_data = {Data::uniform, Data::ill_conditioned};
  }

  void check(const Problem& problem) const override {
    detail::check_batched(problem.x.layout, problem.y.layout);
  }

  Shape usual_shape(const Case& c, Side /*side*/) const override { return {c.batch, c.n}; }

  bool adapt(Case& c) const override {
    c.batch = kUsualTerms / c.n;
    return c.batch > 0;
  }

  void widen_vector(Layout& x, Layout& y) const override { repeat_for_each_row(x, y); }

  Extent extent(const Problem& problem) const override {
    return {problem.x.layout.shape[0], problem.x.layout.shape[1]};
  }

  TermPositions term(const Problem& problem, Index row, Index k) const override {
    const Index position = row * problem.x.layout.shape[1] + k;
    return {position, position};
  }

  void add_checks(Battery& battery) const override {
    const char* cause = "terms are lost, or added to another row";
    battery.add("rows=3", Method::structure, {0, 1, 16, 33, 128, 1025, kManyBlocks}, rows_of(3),
                cause);
    battery.add("rows=301", Method::structure, {1, 7, 16, 130}, rows_of(301), cause);
    battery.add("rows=0", Method::structure, {5}, rows_of(0),
                "it writes a result that does not exist");
    const auto layout = [&](const char* called, const Arrange& shape) {
      battery.add(called, Method::structure, {3, 16, 517}, shape,
                  "it assumes that the rows are dense");
    };
    layout("padded", [](Problem& p, Index n) { p.x = p.y = matrix(9, n, true, 3); });
    layout("by-columns", [](Problem& p, Index n) { p.x = p.y = matrix(9, n, false); });
    const auto shared_y = [](Index rows) { return rows_of(rows, true); };
    battery.add("shared-y", Method::structure, {1, 3, 16, 517}, shared_y(9), cause);
    for (const bool by_rows : {true, false}) {
      layout(by_rows ? "shared-y-padded" : "shared-y-by-columns", [by_rows](Problem& p, Index n) {
        p.x = matrix(9, n, by_rows, 3);
        p.y = generated_array(detail::make_layout({9, n}, {0, by_rows ? 1 : 2}));
      });
    }
    battery.add_row_edges("", false);
    battery.add_row_edges("shared-y-", true);
    battery.add("shared-y-rounding", Method::rounding, {517}, shared_y(5), kAccuracyCause);
    battery.add_batch_sizes("batch-sizes", false);
    battery.add_batch_sizes("shared-y-batch-sizes", true);
    battery.add_timed({16, 517}, rows_of(9));
    battery.add("shared-y-timed", Method::timed, {16, kManyBlocks}, shared_y(9), "");
    battery.add_rounding(rows_of(5));
  }
};

}  // namespace

template <>
std::unique_ptr<const JudgedOperation> define<Op::batched>() {
  return std::make_unique<Batched>();
}

}  // namespace dotbench::bench
