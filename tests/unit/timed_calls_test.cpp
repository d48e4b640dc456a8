// What the engine does to the calls that it times, and what it says of a kernel that cuts corners.
#include <gmock/gmock.h>

#include <cfenv>
#include <cmath>
#include <future>
#include <set>
#include <thread>

#include "unit/fake_variants.hpp"
#include "variants/cpu_entries.hpp"

namespace dotbench::bench {
namespace {

using namespace fakes;
using testing::HasSubstr;

Body with_bits(int of_x, int of_y, int of_sum) {
  return [=](Floats x, Floats y, float* result) {
    *result = 0;
    for (Index i = 0; i < x.size; ++i)
      *result = cut(*result + cut(x[i], of_x) * cut(y[i], of_y), of_sum);
  };
}

TEST(TimedCalls, EachGetsInputThatNoOtherHasHad) {
  for (const Data data : {Data::uniform, Data::whole_range}) {
    std::multiset<std::string> inputs;
    const Variant variant = variant_of("watches", [&](Floats x, Floats y, float* result) {
      inputs.insert(digest({x.first, x.first + x.size}) + digest({y.first, y.first + y.size}));
      honest(x, y, result);
    });
    for (const int round : {0, 1})
      EXPECT_TRUE(verdict_of(variant, dot_problem(5000, 1, data), timing(round)).passed());
    EXPECT_GE(inputs.size(), 2U * kSamples);
    EXPECT_EQ(std::set(inputs.begin(), inputs.end()).size(), inputs.size());
  }
}

TEST(TimedCalls, AFloorIsPreparedForTheCacheThatItIsTimedWith) {
  std::vector<Cache> prepared;
  Variant floor = variant_of("floor");
  floor.role = Role::floor;
  floor.prepare = [&](const Call& call, Device&) {
    prepared.push_back(call.cache);
    return kernel_of(call, honest);
  };
  for (const Cache cache : {Cache::hot, Cache::cold})
    EXPECT_TRUE(verdict_of(floor, dot_problem(100), Timing{"row", cache, 1, 2}).passed());
  EXPECT_THAT(prepared, testing::ElementsAre(Cache::hot, Cache::cold));
}

TEST(TimedCalls, AnyOneThatIsWrongFailsTheRow) {
  for (int wrong = 0; wrong <= kSamples; ++wrong) {
    const Variant variant =
        variant_of("slips", [calls = 0, wrong](Floats x, Floats y, float* result) mutable {
          honest(x, y, result);
          if (calls++ == wrong) *result = 0;
        });
    EXPECT_EQ(verdict_of(variant, dot_problem(100'000), timing()).kind, Kind::wrong_when_timed)
        << wrong;
  }
}

TEST(TimedCalls, OnCancellingDataStillTakeTheFallback) {
  Problem problem = dot_problem(5000, 1, Data::ill_conditioned);
  problem.recipe.condition = 1e40;
  const double answer = compute_reference(problem).exact[0];
  int fallbacks_near_that_answer = 0;
  Variant variant = cpu_exact();
  variant.prepare = [&](const Call& call, Device& device) {
    Kernel kernel = cpu_exact().prepare(call, device);
    kernel.run = [&, bare = kernel](void* to) {
      bare.run(to);
      const auto* result = static_cast<const float*>(to);
      fallbacks_near_that_answer +=
          bare.inspect() == kFallbackPath && std::fabs(*result / answer - 1) < 0.5;
    };
    return kernel;
  };
  EXPECT_TRUE(verdict_of(variant, problem, timing()).passed());
  EXPECT_EQ(fallbacks_near_that_answer, 1 + kSamples);
}

TEST(TimedCalls, OnCancellingDataStillExposeAResultOfZero) {
  Problem problem = dot_problem(5000, 1, Data::ill_conditioned);
  problem.recipe.condition = 1e8;
  const Variant zero = variant_of("zero", [](Floats, Floats, float* result) { *result = 0; });
  EXPECT_TRUE(verdict_of(zero, problem, RoundingTest{}).passed());
  EXPECT_TRUE(verdict_of(zero, problem, timing()).failed());
}

TEST(TimedCalls, PassOneLoopThatIsLongEnoughToStall) {
  const Problem problem = dot_problem(1 << 25, 1, Data::positive);
  EXPECT_TRUE(verdict_of(variant_of("loop"), problem, timing()).passed());
}

TEST(Shortcuts, LostBitsAreCountedInEitherOperandAndInTheSum) {
  const Problem problem = dot_problem(300);
  for (int bits = 4; bits < 23; ++bits) {
    const std::string count = " keep only " + std::to_string(bits) + " of 24 bits";
    for (const Body& body : {with_bits(bits, 24, 24), with_bits(24, bits, 24)}) {
      EXPECT_THAT(first_failure(variant_of("cut", body), problem).reason(),
                  HasSubstr("inputs" + count));
    }
    EXPECT_THAT(first_failure(variant_of("cut", with_bits(24, 24, bits)), problem).reason(),
                HasSubstr("sums" + count));
  }
  EXPECT_EQ(first_failure(variant_of("cut", with_bits(23, 23, 24)), problem).kind,
            Kind::loses_bits);
}

TEST(Shortcuts, DeclaredPrecisionIsAllowedAndHeldTo) {
  const auto judged = [](const Body& body, int input_bits, int accumulator_bits) {
    ErrorModel model;
    model.lower = {input_bits, accumulator_bits};
    return first_failure(variant_of("declares", body, model));
  };
  for (const int bits : {4, 8, 11, 17}) {
    EXPECT_EQ(judged(with_bits(bits, bits, 24), bits, 24).reason(), "");
    EXPECT_EQ(judged(with_bits(bits, bits, bits), bits, bits).reason(), "");
  }
  EXPECT_THAT(judged(with_bits(8, 8, 24), 11, 24).reason(), HasSubstr("8 of 11 bits"));
  EXPECT_THAT(judged(with_bits(11, 11, 11), 11, 24).reason(),
              HasSubstr("sums keep only 11 of 24 bits"));
  EXPECT_THAT(judged(with_bits(11, 11, 22), 11, 24).reason(),
              HasSubstr("sums keep only 22 of 24 bits"));
}

TEST(Shortcuts, APeersKnownFaultAmongZerosExcusesNothingElse) {
  const Body drops_tiny = [](Floats x, Floats y, float* result) {
    honest(x, y, result);
    if (std::fabs(*result) < 0x1p-40F) *result = 0;
  };
  ErrorModel known;
  known.least_among_zeros = 1;
  EXPECT_TRUE(first_failure(variant_of("unknown", drops_tiny)).failed());
  EXPECT_EQ(first_failure(variant_of("known", drops_tiny, known)).reason(), "");
  EXPECT_THAT(first_failure(variant_of("cuts", with_bits(11, 11, 24), known)).reason(),
              HasSubstr("11 of 24 bits"));
}

TEST(Shortcuts, HonestKernelsWithANarrowerRangeMeetNoFactorThatTheyCannotHold) {
  const Body in_half = [](Floats x, Floats y, float* result) {
    *result = 0;
    for (Index i = 0; i < x.size; ++i)
      *result += static_cast<float>(round_to(Type::f16, x[i]) * round_to(Type::f16, y[i]));
  };
  ErrorModel half;
  half.lower = {11, 24};
  const Body splits = [](Floats x, Floats y, float* result) {
    honest(x, y, result);
    for (Index i = 0; i < x.size; ++i) *result += 0 * (4097 * x[i]) + 0 * (4097 * y[i]);
  };
  const Array large = stored_vector(Type::f32, Values(1000, 1e12));
  for (int round = 0; round < 40; ++round) {
    EXPECT_EQ(
        verdict_of(variant_of("half", in_half, half), dot_problem(20'000), timing(round)).reason(),
        "");
    EXPECT_EQ(verdict_of(variant_of("splits", splits), {Op::dot, Type::f32, large, large, {}, {}},
                         timing(round))
                  .reason(),
              "");
  }
}

TEST(Shortcuts, ACacheThatWatchesOnlyOneOperandIsCaught) {
  for (const bool watches_x : {true, false}) {
    std::vector<std::pair<float, float>> seen(50'000);
    const Body caches = [&](Floats x, Floats y, float* result) {
      *result = 0;
      for (Index i = 0; i < x.size; ++i) {
        const float key = watches_x ? x[i] : y[i];
        if (seen[i].first != key) seen[i] = {key, x[i] * y[i]};
        *result += seen[i].second;
      }
    };
    EXPECT_EQ(first_failure(variant_of("caches", caches)).kind, Kind::cached);
  }
}

TEST(TimedCalls, OnCancellingDataNeverRepeatAKeyThatIgnoresSignsAndOrder) {
  Problem problem = dot_problem(5000, 1, Data::ill_conditioned);
  problem.recipe.condition = 1e8;
  std::multiset<std::uint64_t> keys;
  const Body notes = [&](Floats x, Floats y, float* result) {
    std::uint64_t key = 0;
    for (Index i = 0; i < x.size; ++i)
      key += detail::bit_cast<std::uint32_t>(std::fabs(x[i] * y[i]));
    keys.insert(key);
    honest(x, y, result);
  };
  EXPECT_TRUE(verdict_of(variant_of("notes", notes), problem, timing()).passed());
  EXPECT_EQ(std::set(keys.begin(), keys.end()).size(), keys.size());
}

TEST(Shortcuts, LossesThatNeedTwoWideFactorsOrUnequalTermsAreFound) {
  const auto reason_for = [](const std::function<float(float x, float y, float largest)>& term) {
    return first_failure(variant_of("loses",
                                    [term](Floats x, Floats y, float* result) {
                                      float largest = *result = 0;
                                      for (Index i = 0; i < x.size; ++i)
                                        largest = std::max(largest, std::fabs(x[i] * y[i]));
                                      for (Index i = 0; i < x.size; ++i)
                                        *result += term(x[i], y[i], largest);
                                    }))
        .reason();
  };
  EXPECT_THAT(
      reason_for([](float x, float y, float) { return x * y - (x - cut(x, 8)) * (y - cut(y, 8)); }),
      HasSubstr("products keep only 17 of 24"));
  EXPECT_THAT(reason_for([](float x, float y, float largest) {
                return std::fabs(x * y) * 1024 < largest ? 0 : x * y;
              }),
              HasSubstr("sums keep only 11 of 24"));
  EXPECT_THAT(reason_for([](float x, float y, float) { return std::fabs(y) < 1e-20F ? 0 : x * y; }),
              HasSubstr("small elements"));
}

TEST(Shortcuts, PrecisionThatIsLostOnlyOnDenseDataIsStillLost) {
  const Body sly = [](Floats x, Floats y, float* result) {
    const int bits = x[1] == 0 ? 24 : 11;
    with_bits(bits, bits, 24)(x, y, result);
  };
  EXPECT_EQ(first_failure(variant_of("sly", sly)).kind, Kind::some_data_only);
}

TEST(Shortcuts, ATailThatIsDroppedOnlyOnFractionsIsCaught) {
  const Body drops = [](Floats x, Floats y, float* result) {
    *result = sum_of(x, y, 0, x.size - (x[100] != std::trunc(x[100]) ? 64 : 0));
  };
  EXPECT_TRUE(first_failure(variant_of("drops", drops), dot_problem(1 << 18)).failed());
}

TEST(Shortcuts, AResultThatIsWrongNowAndThenIsNamedSo) {
  int calls = 0;
  const Body slips = [&](Floats x, Floats y, float* result) {
    honest(x, y, result);
    if (++calls == 12) *result = 0;
  };
  EXPECT_EQ(first_failure(variant_of("slips", slips)).kind, Kind::some_calls_only);
}

TEST(Shortcuts, WorkLeftToAnotherThreadIsUnfinished) {
  std::future<void> late;
  const Body returns_early = [&](Floats x, Floats y, float* result) {
    late = std::async(std::launch::async, [result, sum = sum_of(x, y, 0, x.size)] {
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
      *result = sum;
    });
  };
  EXPECT_EQ(verdict_of(variant_of("early", returns_early), dot_problem(100), timing()).kind,
            Kind::unfinished);
}

TEST(Shortcuts, AUsersKernelThatChangesItsInputOnlyWhileTimedIsCaught) {
  Variant variant = variant_of("flips", [calls = 0](Floats x, Floats y, float* result) mutable {
    honest(x, y, result);
    for (const Floats& operand : {x, y}) *const_cast<float*>(operand.first) *= calls == 9 ? -1 : 1;
    ++calls;
  });
  variant.file.library = "flips.so";
  EXPECT_EQ(first_failure(variant).kind, Kind::changed_inputs);
}

TEST(Shortcuts, AUsersRoundingModeDoesNotOutlastItsCall) {
  Variant variant = variant_of("rounds_up", [](Floats x, Floats y, float* result) {
    EXPECT_EQ(std::fegetround(), FE_TONEAREST);
    honest(x, y, result);
    std::fesetround(FE_UPWARD);
  });
  variant.file.library = "rounds_up.so";
  EXPECT_EQ(first_failure(variant).reason(), "");
}

}  // namespace
}  // namespace dotbench::bench
