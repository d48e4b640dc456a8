// What a variant is given, and what it is spared.
#include <gmock/gmock.h>

#include "model/names.hpp"
#include "unit/fake_variants.hpp"
#include "variants/cpu_entries.hpp"

namespace dotbench::bench {
namespace {

TEST(Variants, RefuseEveryOperationThatTheyDoNotList) {
  Variant variant = cpu_tuned();
  variant.ops = {Op::dot, Op::sum};
  for (const Op op : all_ops()) {
    Call call;
    call.op = op;
    EXPECT_EQ(refusal_of(variant, call).value_or(""),
              op == Op::dot || op == Op::sum ? "" : "takes dot and sum only")
        << name_of(op);
  }
}

TEST(Variants, KnowNoOperationUnlessTheySaySo) {
  EXPECT_TRUE(refusal_of(cpu_variant("new", ""), Call{}));
}

TEST(Variants, AreNotRunOnAnOperationThatTheyDoNotList) {
  Variant variant = fakes::variant_of("sums");
  variant.ops = {Op::sum};
  Job job{&variant, std::make_shared<const Problem>(fakes::dot_problem(5))};
  const auto verdict = rule_out(job, {});
  ASSERT_TRUE(verdict);
  EXPECT_EQ(verdict->kind, Kind::refused);
}

TEST(Variants, NeverRunAPlainSumInPlaceOfAnotherOperation) {
  Call call;
  call.op = Op::iamax;
  EXPECT_THROW(cpu_tuned_elements(call), std::logic_error);
  EXPECT_THROW(cpu_exact_elements(call), std::logic_error);
}

}  // namespace
}  // namespace dotbench::bench
