#include "run/ranking.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

#include "run/result_json.hpp"
#include "unit/fake_results.hpp"

namespace dotbench::bench {
namespace {

using namespace fakes;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

std::string table_of(const RunResults& results) { return ranking_text(results, {}, false); }

std::string file_of(const RunResults& results) {
  const RunDescription description;
  return ResultJson(results, description).text({}, false, 0);
}

std::string summary_of(const RunResults& results) {
  const std::string text = table_of(results);
  return text.substr(text.find("Summary"));
}

Measurement holding_the_host(const Variant& variant, Index /*n*/) {
  Measurement measurement = taking(5);
  measurement.host_us = 31.5;
  measurement.host_clock = variant.name == "waits";
  return measurement;
}

TEST(HostTime, IsInEveryRowAndInATableWithAUsersKernel) {
  FakeRun run;
  run.add("ours");
  const RunResults built_in = run.results({100}, holding_the_host);
  EXPECT_THAT(file_of(built_in), HasSubstr(R"("host_us":31.5,"bytes")"));
  EXPECT_THAT(table_of(built_in), Not(HasSubstr("host")));
  run.add_users("mine");
  EXPECT_THAT(table_of(run.results({100}, holding_the_host)),
              ContainsRegex("host \\(us\\).*\n.* 31.50\n.* 31.50\n"));
}

TEST(HostTime, IsLeftOutWhereItWasNotMeasured) {
  FakeRun run;
  run.add("ours");
  const RunResults results = run.results({100}, [](const Variant&, Index) { return taking(5); });
  EXPECT_THAT(file_of(results), Not(ContainsRegex("host_us|host_clock")));
}

TEST(HostTime, ARowTimedByTheHostsClockIsMarked) {
  FakeRun run;
  run.add("waits");
  const RunResults results = run.results({100}, holding_the_host);
  EXPECT_THAT(file_of(results), HasSubstr(R"("host_clock":true)"));
  EXPECT_THAT(table_of(results),
              ContainsRegex("waits [^\n]*\\[host clock\\]\n\n\\[host clock\\] "));
}

TEST(BusyCpu, IsSaidInTheTableAndTheFile) {
  FakeRun run;
  run.add("ours");
  RunResults results = run.results({100}, holding_the_host);
  EXPECT_THAT(table_of(results), Not(HasSubstr("busy")));
  results.note_busy_cpu();
  EXPECT_THAT(table_of(results), HasSubstr("kept the CPU busy"));
  EXPECT_THAT(file_of(results), HasSubstr(R"("cpu_busy":true)"));
}

TEST(SeedErrors, AreSavedAsFiveNumbersWithNanAsTheGreatest) {
  FakeRun run;
  run.add("ours");
  RunResults results = run.results({100}, holding_the_host);
  results.add(0, SeedErrors{{8, kNotMeasured, 1, 7, 2, 6, 3, 5, 4}, {1.0 / 3}});
  EXPECT_THAT(file_of(results),
              HasSubstr(R"("seeds":9,"seed_rel_error":[1.0,3.0,5.0,7.0,null],)"
                        R"("seed_scaled_error":[0.3333,0.3333,0.3333,0.3333,0.3333])"));
}

TEST(Ranking, ASlowRoundOfTheFloorAccusesNobody) {
  FakeRun run;
  run.add("read", Role::floor);
  run.add("ours");
  const auto table_beside_floor_of = [&](double second_round) {
    RunResults results = run.results(
        {1}, [](const Variant& variant, Index) { return taking(variant.name == "read" ? 99 : 2); });
    results.add(Timed{{0}, 1, 0, taking(second_round)});
    return table_of(results);
  };
  EXPECT_THAT(table_beside_floor_of(1), Not(HasSubstr("Not ranked")));
  EXPECT_THAT(table_beside_floor_of(5), HasSubstr("Not ranked"));
}

TEST(Summary, GivesTheFastestAtEachLengthAndEachLeadersRecord) {
  FakeRun run;
  run.add("read", Role::floor);
  run.add("vendor", Role::baseline);
  run.add("ours").featured = true;
  run.add("slow");
  run.add_users("coarse").lower_precision[Type::f32] = {11, 24};
  const auto measure = [](const Variant& variant, Index n) {
    const std::map<std::string, double> times = {
        {"read", 1}, {"vendor", 4}, {"ours", n}, {"slow", 100}, {"coarse", 0.9}};
    return taking(times.at(variant.name));
  };
  const std::string summary = summary_of(run.results({1, 2, 3, 5, 8}, measure));
  EXPECT_THAT(summary, HasSubstr("5 cases on the GPU"));
  EXPECT_THAT(summary, ContainsRegex(" 2  ours +2.00 +50% +2.00x  vendor\n"));
  EXPECT_THAT(summary, ContainsRegex(" 8  vendor +4.00 +25% +1.00x  vendor\n"));
  EXPECT_THAT(summary, ContainsRegex("\nours +3 of 5 +0.50x +1.33x +4.00x"));
  EXPECT_THAT(summary, Not(ContainsRegex("slow|coarse|\nread")));
  EXPECT_THAT(table_of(run.results({1, 2}, measure)), Not(HasSubstr("Summary")));
}

TEST(Summary, FitsOneScreenAndKeepsTheUsersKernelAndTheFailuresInSight) {
  FakeRun run;
  for (int i = 1; i <= 60; ++i) run.add(std::to_string(i));
  for (const std::string block : {"1", "2"}) run.add_users("mine" + block).swept_kernel = "mine";
  std::vector<Index> sizes(60);
  std::iota(sizes.begin(), sizes.end(), 1);
  RunResults results = run.results(sizes, [](const Variant& variant, Index n) {
    return taking(variant.name == std::to_string(n) ? 1 : 2);
  });
  results.exclude(1, {Kind::crashed, "boom"});
  const std::string summary = summary_of(results);
  const Words lines = split(summary, '\n');
  EXPECT_LE(lines.size(), 22U);  // The command adds two.
  for (const std::string& line : lines) EXPECT_LE(line.size(), 80U) << line;
  EXPECT_THAT(summary, ContainsRegex("\nmine +0 of 60"));
  EXPECT_THAT(summary, HasSubstr("0 skipped and 1 failed"));
}

}  // namespace
}  // namespace dotbench::bench
