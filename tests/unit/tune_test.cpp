// With made-up times in place of a GPU's.
#include <gmock/gmock.h>

#include <cmath>

#include "tune/command.hpp"
#include "unit/fake_variants.hpp"

namespace dotbench::bench {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

std::string tuned_for(const char* capability, std::int64_t multiprocessors, const RunJob& run_job) {
  return tuned_table_file(
      run_job, {fakes::variant_of("tuned"), fakes::variant_of("exact"), fakes::variant_of("read")},
      {{"compute_capability", capability}, {"sm_count", multiprocessors}, {"l2_bytes", 1 << 20}});
}

// `read` is fastest in 64 blocks, and the others in as many as they can get.
Outcome made_up_time(const Job& job) {
  const double blocks = job.options.launch.value_or(LaunchShape{}).blocks;
  Outcome outcome;
  outcome.measurements.emplace_back().median_us =
      job.variant->name == "read" ? 1 + std::fabs(blocks - 64) : 1 / blocks;
  return outcome;
}

TEST(Tune, AddsTheFastestShapesOfANewGpuAndKeepsTheKnownOnes) {
  const std::string text = tuned_for("8.6", 10, made_up_time);
  EXPECT_THAT(text, HasSubstr("{90, 132, {"));
  const std::string added = text.substr(text.find("{86, 10, {"));
  EXPECT_THAT(added, ContainsRegex(R"(\{1, .*, 8192\},  // tuned)"));
  EXPECT_THAT(added, HasSubstr(", 39},  // exact"));  // All its blocks must be resident.
  EXPECT_THAT(added, HasSubstr(", 64},  // read"));
}

TEST(Tune, ReplacesTheTableOfAKnownGpu) {
  const std::string text = tuned_for("9.0", 132, made_up_time);
  EXPECT_EQ(text.find("{90, 132, {"), text.rfind("{90, 132, {"));
  EXPECT_THAT(text, ContainsRegex(R"(, (64|128)\},  // read)"));
}

TEST(Tune, WritesNoTableFromAKernelThatFailed) {
  const auto crash = [](const Job&) { return Outcome{{Kind::crashed, "illegal address"}}; };
  EXPECT_THAT([&] { tuned_for("9.0", 132, crash); },
              testing::ThrowsMessage<UsageError>(HasSubstr("illegal address")));
}

}  // namespace
}  // namespace dotbench::bench
