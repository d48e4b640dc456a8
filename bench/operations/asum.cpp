// The sum of |x|, which is |re| + |im| for a complex number.
#include "operations/bases.hpp"

namespace dotbench::bench {
namespace {

struct Asum : SumOfElements {
  Asum() {
    name = "asum";
    has_signed_terms = ranks_have_twin = false;
    revealing_data = {Data::uniform, Data::wide_range};
    exact_twin = Op::asum;
  }

  TermProducts products(int parts, Complex<double> x, Complex<double> /*y*/) const override {
    return {parts, {{0, std::fabs(x.re), 1}, {0, std::fabs(x.im), 1}}};
  }
};

}  // namespace

template <>
std::unique_ptr<const JudgedOperation> define<Op::asum>() {
  return std::make_unique<Asum>();
}

}  // namespace dotbench::bench
