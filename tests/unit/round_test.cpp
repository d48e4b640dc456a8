#include "runner/round.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <cmath>
#include <cstdlib>

#include "cases/usage_error.hpp"
#include "devices/cpu_device.hpp"
#include "runner/budget.hpp"
#include "runner/ranking.hpp"
#include "runner/supervisor.hpp"
#include "unit/fake_variants.hpp"

namespace dotbench::bench {
namespace {

using namespace fakes;
using testing::ElementsAre;
using testing::HasSubstr;

// The fake kernels set the time that the fake device then reports.
double fake_microseconds = 1;
constexpr double kColdPenalty = 2;

class FakeGpu final : public Device {
 public:
  DeviceKind kind() const override { return DeviceKind::gpu; }
  Description describe() const override { return {{"device", "Fake"}, {"sm_count", 3}}; }
  Health health() const override { return {true, false}; }
  std::size_t free_bytes() const override { return 64 << 20; }
  void* stream() const override { return nullptr; }
  Buffer allocate(std::size_t bytes, ResultOn where) override {
    return host_->allocate(bytes, where);
  }
  void copy(void* to, const void* from, std::size_t bytes) override {
    host_->copy(to, from, bytes);
  }
  void set_bytes(void* to, std::uint8_t value, std::size_t bytes) override {
    host_->set_bytes(to, value, bytes);
  }
  void fill(void* buffer, const Fill& fill) override { host_->fill(buffer, fill); }
  void stay_busy(double /*microseconds*/) override {}
  void synchronize() override {}
  std::vector<double> time(const std::function<void()>& run, const Call& /*call*/, Cache cache,
                           int count) override {
    fake_microseconds = 1;
    run();
    std::vector<double> samples(count,
                                fake_microseconds + (cache == Cache::cold ? kColdPenalty : 0));
    if (count > 2) samples.back() = 1e6;  // An outlier that the median must ignore.
    return samples;
  }

 private:
  std::unique_ptr<Device> host_ = open_cpu();
};

class Rounds : public testing::Test {
 protected:
  Rounds() {
    settings_.open_device = [](DeviceKind) { return std::make_unique<FakeGpu>(); };
  }

  Variant& add(const char* name, const Body& body = honest) {
    variants_.push_back(variant_of(name, body));
    variants_.back().device = DeviceKind::gpu;
    return variants_.back();
  }

  Ledger run(const std::vector<Index>& sizes, int rounds = 2) {
    std::vector<Case> cases;
    for (const Index n : sizes) {
      for (const Cache cache : {Cache::cold, Cache::hot}) {
        cases.emplace_back().n = n;
        cases.back().cache = cache;
      }
    }
    std::vector<Candidate> candidates;
    candidates.reserve(variants_.size());
    for (const Variant& variant : variants_) candidates.push_back({&variant});
    Ledger ledger(make_plan(cases, candidates, {}));
    for (int round = 0; round < rounds; ++round) run_round(ledger, settings_, round, nullptr);
    return ledger;
  }

  // For each size and then each variant: its status, or how many cold rows it has.
  static std::vector<std::string> outcomes(const Ledger& ledger) {
    std::vector<std::string> all;
    for (std::size_t entry = 0; entry < ledger.plan().entries.size(); ++entry) {
      const Excluded* excluded = ledger.excluded(entry);
      all.push_back(excluded != nullptr ? name_of(excluded->status)
                                        : std::to_string(ledger.timings_of({entry}).size()));
    }
    return all;
  }

  static Body at_size(Index n, const std::function<void()>& mishap) {
    return [n, mishap](Floats x, Floats y, float* result) {
      if (x.size == n) mishap();
      honest(x, y, result);
    };
  }

  Settings settings_;
  std::vector<Variant> variants_;
};

TEST_F(Rounds, RecordTheDevicesMedianForEachCacheStateAndRepetition) {
  add("good");
  settings_.repetitions = 2;
  settings_.samples = 5;
  const Ledger ledger = run({100});
  ASSERT_EQ(ledger.timings().size(), 8U);
  for (const Timed& timed : ledger.timings()) {
    EXPECT_EQ(timed.samples_us.size(), 5U);
    EXPECT_NEAR(timed.median_us, timed.trial.cache == Cache::cold ? 1 + kColdPenalty : 1, 1e-9);
  }
  EXPECT_EQ(ledger.facts().at("sm_count").number, 3);
  EXPECT_TRUE(ledger.health().busy);
}

TEST_F(Rounds, NeverTimeAWrongResultAndNeverJudgeTheFloor) {
  const Body idle = [](Floats, Floats, float*) {};
  add("idle", idle);
  add("floor", idle).role = Role::floor;
  const Ledger ledger = run({100});
  EXPECT_THAT(outcomes(ledger), ElementsAre("wrong", "2"));
  EXPECT_TRUE(ledger.timings_of({0}).empty());
  EXPECT_TRUE(ledger.has_findings());
  EXPECT_THAT(ranking_text(ledger, false), HasSubstr("Failed, and not ranked"));
}

TEST_F(Rounds, AKernelThatSpoilsItsInputDoesNotFailTheNext) {
  add("spoiler", [](Floats x, Floats y, float* result) {
    *const_cast<float*>(x.first) += 1;
    honest(x, y, result);
  });
  add("good");
  EXPECT_THAT(outcomes(run({100})), ElementsAre("wrong", "2"));
}

TEST_F(Rounds, ACrashCostsOnlyItsOwnCase) {
  add("aborts", at_size(200, std::abort));
  add("exits", at_size(200, [] { _exit(0); }));
  add("throws", at_size(300, [] { throw std::runtime_error("illegal address"); }));
  const Ledger ledger = run({100, 200, 300});
  EXPECT_THAT(outcomes(ledger),
              ElementsAre("2", "2", "2", "crashed", "crashed", "2", "2", "2", "crashed"));
  EXPECT_EQ(ledger.excluded(8)->reason, "illegal address");
}

TEST_F(Rounds, AHangCostsOnlyItsOwnCase) {
  add("hangs", at_size(100, [] { sleep(60); }));
  settings_.timeout = 1;
  EXPECT_THAT(outcomes(run({100, 200})), ElementsAre("timeout", "2"));
}

TEST_F(Rounds, ASlowVariantIsSkippedWithoutEverMakingTheLongCall) {
  add("slow", [](Floats x, Floats y, float* result) {
    if (x.size > 20'000) std::abort();
    fake_microseconds = static_cast<double>(x.size);
    honest(x, y, result);
  });
  settings_.budget = 0.02;
  EXPECT_THAT(outcomes(run({4096, 16'384, 65'536})), ElementsAre("2", "2", "skipped"));
  const Ledger alone = run({1 << 20});
  EXPECT_THAT(alone.excluded(0)->reason, HasSubstr("about 1 s, and --budget is 0.02 s"));
  EXPECT_FALSE(alone.has_findings());
}

TEST_F(Rounds, ACaseThatDoesNotFitIsSkippedWithBothSizes) {
  add("good");
  EXPECT_EQ(run({1 << 24}).excluded(0)->reason, "needs 128 MiB, and the GPU has 64 MiB free");
}

TEST_F(Rounds, ShuffleTheVariants) {
  for (const char* name : {"a", "b", "c", "d", "e", "f"}) add(name);
  const Ledger ledger = run({10}, 3);
  std::vector<std::size_t> orders[3];
  for (const Timed& timed : ledger.timings()) orders[timed.round].push_back(timed.trial.entry);
  EXPECT_FALSE(orders[0] == orders[1] && orders[1] == orders[2]);
}

TEST_F(Rounds, TheRepeatStudyCountsResultsAndHoldsAVariantToItsPromise) {
  const Body wavers = [calls = 0](Floats x, Floats y, float* result) mutable {
    honest(x, y, result);
    const bool integers = *result == static_cast<float>(static_cast<int>(*result));
    if (!integers && ++calls % 2 == 0) *result = std::nextafter(*result, HUGE_VALF);
  };
  add("wavers", wavers);
  add("boasts", wavers).repeatable = true;
  settings_.studies_repeats = true;
  const Ledger ledger = run({100}, 1);
  const Spread spread = ledger.judged(0)->repeats.value_or(Spread{});
  EXPECT_EQ(spread.calls, 100);
  EXPECT_EQ(spread.distinct, 2);
  EXPECT_EQ(spread.ulps, 1);
  EXPECT_THAT(ledger.excluded(1)->reason, HasSubstr("100 runs gave 2 results"));
}

TEST_F(Rounds, AMissingGpuIsReportedAsSuch) {
  add("good");
  settings_.open_device = [](DeviceKind) -> std::unique_ptr<Device> { throw NoUsableGpu("none"); };
  EXPECT_THROW(run({10}), NoUsableGpu);
}

TEST(Forecast, DoesNotMistakeOverheadForSlowness) {
  const auto gpu = [](Index terms, double) {
    return Pace{terms, 5e-6 + 3e-12 * static_cast<double>(terms)};
  };
  EXPECT_TRUE(forecast(Index{1} << 30, 0.02, std::nullopt, gpu).within_budget);
}

TEST(Forecast, EndsWhenAProblemCannotBeCutFiner) {
  const auto stuck = [](Index, double) { return Pace{1000, 1e-3}; };
  EXPECT_FALSE(forecast(1'000'000, 0.02, std::nullopt, stuck).within_budget);
}

TEST(Supervisor, CarriesLongAndEmptyMessagesInOrder) {
  const std::vector<std::string> sent = {"a", "", std::string(1 << 20, '\0'), "z"};
  std::vector<std::string> received;
  Job job;
  job.work = [&](const Channel& channel) {
    for (const std::string& message : sent) channel.send(message);
  };
  job.receive = [&](const std::string& message) { received.push_back(message); };
  supervise(job);
  EXPECT_TRUE(received == sent);
}

TEST(Supervisor, AFailureOutsideAnyItemEndsTheWork) {
  Job job;
  job.work = [](const Channel&) { std::abort(); };
  EXPECT_THROW(supervise(job), std::runtime_error);
  job.work = [](const Channel&) { throw UsageError("bad"); };
  EXPECT_THROW(supervise(job), UsageError);
}

}  // namespace
}  // namespace dotbench::bench
