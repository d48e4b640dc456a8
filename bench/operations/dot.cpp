// dot and dotc: the sum of x * y over two views of one shape. dotc conjugates x.
#include "judge/battery.hpp"
#include "judge/diagnosis/mistakes.hpp"
#include "model/case.hpp"
#include "operations/bases.hpp"

namespace dotbench::bench {
namespace {

using namespace diagnosis;  // NOLINT(google-build-using-namespace)

std::optional<Fit> fit_other(const Comparison& comparison, Op op, bool swap, const char* detail) {
  if (parts_of(comparison.problem().type) != 2) return std::nullopt;
  Computation wrong(comparison.problem());
  wrong.problem.op = op;
  if (swap) std::swap(wrong.problem.x, wrong.problem.y);
  return comparison.fit(wrong, detail);
}

std::optional<Fit> missing_conjugate(const Comparison& comparison) {
  return fit_other(comparison, Op::dot, false, "x was not conjugated");
}

std::optional<Fit> wrong_conjugate(const Comparison& comparison) {
  std::optional<Fit> best = fit_other(comparison, Op::dotc, true, "y was conjugated");
  keep_better(best, fit_other(comparison, Op::dotc, false, "x was conjugated"));
  return best;
}

struct Dot : SumOfProducts {
  Dot() {
    name = "dot";
    y_follows_x = has_tree = accepts_axis = true;
    on_rows = Op::batched;
    revealing_data = {Data::uniform, Data::ill_conditioned, Data::positive, Data::wide_range,
                      Data::whole_range};
  }

  void check(const Problem& problem) const override {
    detail::check_dot(problem.x.layout, problem.y.layout);
  }

  void widen_vector(Layout& x, Layout& y) const override { repeat_for_each_row(x, y); }

  void add_checks(Battery& battery) const override {
    battery.is_foremost = true;
    battery.add_vectors();
  }

  std::vector<Mistake> mistakes() const override {
    return {{"wrong_conjugate", kChanceForOneOutcome, wrong_conjugate,
             "dotc conjugates its first argument, and dot (dotu in BLAS) neither."}};
  }
};

struct Dotc : Dot {
  Dotc() {
    name = "dotc";
    usual_type = Type::c128;
    revealing_data = {Data::uniform, Data::ill_conditioned};
    exact_twin = Op::dotc;
    has_tree = false;
    on_rows.reset();
  }

  bool adapt(Case& c) const override {
    c.type = c.type == Type::f32 ? Type::c64 : Type::c128;
    return true;
  }

  TermProducts products(int parts, Complex<double> x, Complex<double> y) const override {
    return Dot::products(parts, {x.re, -x.im}, y);
  }

  void add_checks(Battery& battery) const override {
    if (parts_of(battery.type()) == 1) return;
    battery.add_lengths_and_steps("x is not conjugated, or y is");
    battery.add_rounding(vectors());
  }

  std::vector<Mistake> mistakes() const override {
    return {{"missing_conjugate", kChanceForOneOutcome, missing_conjugate,
             "Use the conjugating call: cdotc or zdotc, or NumPy's vdot."},
            Dot::mistakes().front()};
  }
};

}  // namespace

template <>
std::unique_ptr<const JudgedOperation> define<Op::dot>() {
  return std::make_unique<Dot>();
}

template <>
std::unique_ptr<const JudgedOperation> define<Op::dotc>() {
  return std::make_unique<Dotc>();
}

}  // namespace dotbench::bench
