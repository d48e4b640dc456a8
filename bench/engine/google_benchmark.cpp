#include "engine/google_benchmark.hpp"

#include <benchmark/benchmark.h>

#include <cmath>
#include <memory>
#include <sstream>

#include "support/measuring.hpp"

namespace dotbench::bench {
namespace {

class VariantFixture final : public benchmark::Fixture {
 public:
  VariantFixture(const std::function<Sample()>& take_sample, std::vector<Measurement>& repetitions)
      : take_sample_(take_sample), repetitions_(repetitions) {}

  using Fixture::SetUp;
  void SetUp(const benchmark::State& state) override {
    repetitions_.emplace_back().samples_us.reserve(state.max_iterations);
  }

 protected:
  void BenchmarkCase(benchmark::State& state) override {
    Measurement& measured = repetitions_.back();
    std::vector<double> host_us;
    while (state.KeepRunning()) {
      const Sample sample = take_sample_();
      state.SetIterationTime(1e-6 * measured.samples_us.emplace_back(sample.microseconds));
      measured.checked_calls += sample.checked_calls;
      if (!std::isnan(sample.host_us)) host_us.push_back(sample.host_us);
    }
    if (!host_us.empty()) measured.host_us = median(host_us);
    measured.median_us = median(measured.samples_us);
  }

 private:
  const std::function<Sample()>& take_sample_;
  std::vector<Measurement>& repetitions_;
};

// Keeps what the library would print.
struct Collector final : benchmark::BenchmarkReporter {
  Collector() {
    SetOutputStream(&output);
    SetErrorStream(&errors);
  }
  bool ReportContext(const Context& /*context*/) override { return true; }
  void ReportRuns(const std::vector<Run>& /*runs*/) override {}

  std::ostringstream output;
  std::ostringstream errors;
};

// The library takes a unique_ptr from version 1.9.2, and a bare pointer before that.
template <class Fixture>
auto enrol(std::unique_ptr<Fixture> fixture, int /*preferred*/)
    -> decltype(benchmark::internal::RegisterBenchmarkInternal(std::move(fixture))) {
  return benchmark::internal::RegisterBenchmarkInternal(std::move(fixture));
}

template <class Fixture>
auto enrol(std::unique_ptr<Fixture> fixture, long /*otherwise*/) {
  return benchmark::internal::RegisterBenchmarkInternal(fixture.release());
}

// Forgets the benchmarks of the last call, and hands the library its flags.
void start_library(Words flags) {
  static char program[] = "dotbench";
  std::vector<char*> arguments = {program};
  for (std::string& flag : flags) arguments.push_back(flag.data());
  int count = static_cast<int>(arguments.size());
  benchmark::ClearRegisteredBenchmarks();
  benchmark::Initialize(&count, arguments.data());
}

}  // namespace

std::vector<Measurement> run_fixture(const std::string& name, int repetitions, int samples,
                                     const std::function<Sample()>& take_sample) {
  start_library({"--benchmark_list_tests=false", "--benchmark_filter=.",
                 "--benchmark_repetitions=" + std::to_string(repetitions)});
  std::vector<Measurement> measurements;
  enrol(std::make_unique<VariantFixture>(take_sample, measurements), 0)
      ->Name(name)
      ->Iterations(samples)
      ->UseManualTime();
  Collector collector;
  benchmark::RunSpecifiedBenchmarks(&collector);
  return measurements;
}

Words filter_names(const std::string& filter, const Words& names) {
  start_library({"--benchmark_list_tests=true", "--benchmark_filter=" + filter});
  for (const std::string& name : names) {
    // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): the library owns it.
    benchmark::RegisterBenchmark(
        name.c_str(), +[](benchmark::State& /*state*/) {});
  }
  Collector collector;
  benchmark::RunSpecifiedBenchmarks(&collector);
  if (collector.errors.str().rfind("Could not compile", 0) == 0) {
    throw UsageError("--benchmark_filter: '" + filter + "' is not a regular expression.");
  }
  // It lists them in their order, a line each.
  const std::string listed = collector.output.str();
  Words kept;
  std::size_t at = 0;
  for (const std::string& name : names) {
    if (listed.compare(at, name.size() + 1, name + "\n") != 0) continue;
    at += kept.emplace_back(name).size() + 1;
  }
  return kept;
}

std::string describe_host(const std::map<std::string, std::string>& context) {
  start_library({});
  for (const auto& [key, value] : context) benchmark::AddCustomContext(key, value);
  std::ostringstream text;
  benchmark::JSONReporter json;
  json.SetOutputStream(&text);
  json.ReportContext({});
  json.Finalize();
  return text.str();
}

}  // namespace dotbench::bench
