// What a variant's declared limits change, shown on altered copies of a CPU variant.
#include "check/checker.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "check/cause.hpp"
#include "unit/fake_variants.hpp"
#include "variants/cpu_entries.hpp"

namespace dotbench::bench {
namespace {

CheckRow checked(Checker& checker, const Variant& variant, const Check& check) {
  CheckRow row{&variant, &check, {}};
  checker.check({&row}, [](CheckRow&) {});
  return row;
}

Finding examine(const Variant& variant, const std::string& name) {
  const std::vector<Check> checks = battery({}, Depth::usual);
  const auto named = [&](const Check& check) { return check.name == name; };
  fakes::LocalEngine engine;
  Checker checker(engine.run_job(), {});
  return checked(checker, variant, *std::find_if(checks.begin(), checks.end(), named)).finding;
}

Variant turning_infinity_into_nan(bool admits_it) {
  Variant variant = cpu_sequential();
  variant.prepare = [admits_it](const Call& call, Device& device) {
    Kernel kernel = cpu_sequential().prepare(call, device);
    if (admits_it) kernel.model.greatest_magnitude = 0x1p200;
    kernel.run = [run = kernel.run](void* to) {
      run(to);
      auto* result = static_cast<float*>(to);
      if (std::isinf(*result)) *result = NAN;
    };
    return kernel;
  };
  return variant;
}

TEST(Checker, SkipsOnlyInfiniteAnswersAndOnlyForAVariantThatAdmitsToLosingThem) {
  EXPECT_EQ(examine(turning_infinity_into_nan(false), "dot/f32/infinity-last").verdict.status(),
            Status::wrong);
  const Finding admitted = examine(turning_infinity_into_nan(true), "dot/f32/infinity-last");
  EXPECT_EQ(admitted.verdict.status(), Status::skipped);
  EXPECT_NE(admitted.left_out, "");
  EXPECT_EQ(examine(turning_infinity_into_nan(true), "dot/f32/nan-last").verdict.status(),
            Status::pass);
}

TEST(Checker, LeavesOutWhatAPeerIsKnownToFail) {
  Variant variant = turning_infinity_into_nan(false);
  variant.known_fault = [](const Call&) { return "it loses infinities"; };
  const Finding finding = examine(variant, "dot/f32/infinity-last");
  EXPECT_EQ(finding.verdict.status(), Status::skipped);
  EXPECT_NE(finding.left_out.find("a known fault: it loses infinities"), std::string::npos);
}

TEST(Checker, SkipsOnlyTheTinySumsOfAVariantThatAdmitsToLosingThem) {
  Variant variant = cpu_sequential();
  variant.prepare = [prepare = variant.prepare](const Call& call, Device& device) {
    Kernel kernel = prepare(call, device);
    kernel.model.least_magnitude = 0x1p-106;
    return kernel;
  };
  EXPECT_EQ(examine(variant, "dot/f32/subnormals").verdict.status(), Status::skipped);
  EXPECT_EQ(examine(variant, "dot/f32/infinity-last").verdict.status(), Status::pass);
  EXPECT_EQ(examine(variant, "dot/f32/zeros").verdict.status(), Status::pass);
}

TEST(Checker, SkipsASumOfZerosOnlyForAVariantThatAdmitsToFailingIt) {
  Variant variant = cpu_sequential();
  variant.prepare = [prepare = variant.prepare](const Call& call, Device& device) {
    Kernel kernel = prepare(call, device);
    kernel.model.fails_on_all_zeros = true;
    return kernel;
  };
  EXPECT_EQ(examine(variant, "dot/f32/zeros").verdict.status(), Status::skipped);
  EXPECT_EQ(examine(variant, "dot/f32/subnormals").verdict.status(), Status::pass);
}

TEST(Checker, ChecksAVariantThatLeavesItsResultOnlyOnTheHost) {
  Variant variant = cpu_sequential();
  variant.refuse = [](const Call& call) {
    return call.result_on == ResultOn::host ? Refusal() : Refusal("only to the host");
  };
  variant.prepare = [](const Call& call, Device& device) {
    EXPECT_EQ(call.result_on, ResultOn::host);
    return cpu_sequential().prepare(call, device);
  };
  EXPECT_EQ(examine(variant, "dot/f32/lengths").verdict.status(), Status::pass);
}

TEST(Checker, GivesTheVariantsOneInputAtEachLengthAndStopsOnlyTheOneThatFails) {
  const Variant right = fakes::variant_of("right");
  const Variant wrong =
      fakes::variant_of("wrong", [](fakes::Floats x, fakes::Floats y, float* result) {
        *result = fakes::sum_of(x, y, 0, x.size) + (x.size == 5 ? 1.0F : 0.0F);
      });
  const Check check{
      "three", Method::structure, {3, 5, 7}, [](Index n) { return fakes::dot_problem(n); }};
  fakes::LocalEngine engine;
  std::set<std::shared_ptr<const Problem>> inputs;
  const auto run_job = [&](const Job& job) {
    inputs.insert(job.problem);
    return engine.run(job);
  };
  CheckRow first{&wrong, &check, {}};
  CheckRow second{&right, &check, {}};
  std::vector<const CheckRow*> failures;
  Checker(run_job, {}).check({&first, &second}, [&](CheckRow& row) { failures.push_back(&row); });
  EXPECT_EQ(inputs.size(), 4) << "one for each length, and a new one after the failure";
  EXPECT_THAT(failures, testing::ElementsAre(&first));
  EXPECT_EQ(first.finding.length, 5);
  EXPECT_THAT(second.finding.passed_lengths, testing::ElementsAre(3, 5, 7));
}

TEST(Checker, NoticesAnUnwrittenNanInEachVariantThatSharesAnInput) {
  const Variant right = fakes::variant_of("right");
  const Variant silent = fakes::variant_of("silent", [](fakes::Floats, fakes::Floats, float*) {});
  const std::vector<Check> checks = battery({}, Depth::usual);
  const auto named = [](const Check& check) { return check.name == "dot/f32/nan-last"; };
  Check check = *std::find_if(checks.begin(), checks.end(), named);
  check.lengths.resize(1);
  CheckRow first{&right, &check, {}};
  CheckRow second{&silent, &check, {}};
  fakes::LocalEngine engine;
  Checker(engine.run_job(), {}).check({&first, &second}, [](CheckRow&) {});
  EXPECT_EQ(first.finding.verdict.status(), Status::pass);
  EXPECT_EQ(second.finding.verdict.status(), Status::wrong);
}

// For a sum, an asum or a norm whose `result` follows from its terms.
std::string cause_for(const std::string& op, float (*result)(std::vector<float> terms, Op op)) {
  Variant variant = fakes::variant_of("faulty");
  variant.prepare = [result](const Call& call, Device&) {
    const auto run = [=, x = detail::as_vector(call.x.view<float>()), op = call.op](void* to) {
      std::vector<float> terms;
      for (Index i = 0; i < x.size; ++i) {
        for (const auto& [part, a, b] : operation(op).products(1, {x[i], 0}, {}))
          terms.push_back(a * b);
      }
      *static_cast<float*>(to) = result(terms, op);
    };
    return Kernel{run, {}};
  };
  const std::vector<Check> checks = battery({}, Depth::usual);
  const auto named = [&](const Check& check) { return check.name == op + "/f32/lengths"; };
  const Check& check = *std::find_if(checks.begin(), checks.end(), named);
  fakes::LocalEngine engine;
  Checker checker(engine.run_job(), {});
  return investigate(checker, checked(checker, variant, check)).cause;
}

float reduced(const std::vector<float>& terms, Op op) {
  const float sum = std::accumulate(terms.begin(), terms.end(), 0.0F);
  return op == Op::nrm2 ? std::sqrt(sum) : sum;
}

TEST(Checker, NamesTheCauseInSumsAndNorms) {
  const auto without_tail = [](std::vector<float> terms, Op op) {
    terms.resize(terms.size() / 4 * 4);
    return reduced(terms, op);
  };
  const auto padded = [](std::vector<float> terms, Op op) {
    terms.resize((terms.size() + 7) / 8 * 8, 1);
    return reduced(terms, op);
  };
  for (const char* op : {"sum", "asum", "nrm2"}) {
    EXPECT_THAT(cause_for(op, without_tail), testing::HasSubstr("dropped tail")) << op;
    EXPECT_THAT(cause_for(op, padded), testing::HasSubstr("padding is counted")) << op;
  }
  const auto without_root = [](std::vector<float> terms, Op) { return reduced(terms, Op::sum); };
  EXPECT_THAT(cause_for("nrm2", without_root), testing::HasSubstr("take the root"));
}

}  // namespace
}  // namespace dotbench::bench
