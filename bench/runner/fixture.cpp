#include "runner/fixture.hpp"

#include <benchmark/benchmark.h>

#include <memory>
#include <sstream>
#include <utility>

#include "runner/ledger.hpp"

namespace dotbench::bench {
namespace {

// The repetitions that have run but are not yet reported.
struct Unreported {
  const FixtureCase* source = nullptr;
  std::vector<std::vector<double>> samples;
};

class VariantFixture final : public benchmark::Fixture {
 public:
  VariantFixture(const FixtureCase& source, Unreported& unreported)
      : source_(source), unreported_(unreported) {}

  using Fixture::SetUp;
  void SetUp(const benchmark::State& /*state*/) override { source_.set_up(); }

 protected:
  // The device takes all the samples in one batch. A case that fails runs an empty batch, because
  // SkipWithError can crash the library when repetitions disagree.
  void BenchmarkCase(benchmark::State& state) override {
    const std::vector<double>& samples = unreported_.samples.emplace_back(source_.sample());
    unreported_.source = &source_;
    const auto count = static_cast<benchmark::IterationCount>(samples.size());
    while (state.KeepRunningBatch(count > 0 ? count : 1)) {
      state.SetIterationTime(count > 0 ? median(samples) * 1e-6 * static_cast<double>(count) : 1);
    }
  }

 private:
  const FixtureCase& source_;
  Unreported& unreported_;
};

class Relay final : public benchmark::BenchmarkReporter {
 public:
  Relay(Unreported& unreported, std::function<void(const std::string&)> report_context)
      : unreported_(unreported), report_context_(std::move(report_context)) {}

  bool ReportContext(const Context& context) override {
    std::ostringstream text;
    benchmark::JSONReporter json;
    json.SetOutputStream(&text);
    json.ReportContext(context);
    json.Finalize();
    report_context_(text.str());
    return true;
  }

  void ReportRuns(const std::vector<Run>& runs) override {
    int repetition = 0;
    for (const Run& run : runs) {
      if (run.run_type != Run::RT_Iteration) continue;
      const std::vector<double>& samples = unreported_.samples.at(repetition);
      if (!samples.empty()) {
        unreported_.source->report({repetition, run.GetAdjustedRealTime(), samples});
      }
      ++repetition;
    }
    unreported_.samples.clear();
  }

 private:
  Unreported& unreported_;
  std::function<void(const std::string&)> report_context_;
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

// These flags outrank the BENCHMARK_* environment variables, which must not steer a worker.
void initialize_library() {
  static std::vector<std::string> words = {"dotbench",
                                           "--benchmark_filter=.",
                                           "--benchmark_out=",
                                           "--benchmark_list_tests=false",
                                           "--benchmark_min_warmup_time=0",
                                           "--benchmark_enable_random_interleaving=false"};
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (std::string& word : words) arguments.push_back(word.data());
  int count = static_cast<int>(arguments.size());
  arguments.push_back(nullptr);
  benchmark::Initialize(&count, arguments.data());
}

}  // namespace

void run_fixtures(const std::vector<FixtureCase>& cases, int repetitions,
                  const std::function<void(const std::string&)>& report_context) {
  if (cases.empty()) return;
  initialize_library();
  Unreported unreported;
  for (const FixtureCase& source : cases) {
    enrol(std::make_unique<VariantFixture>(source, unreported), 0)
        ->Name(source.name)
        ->Iterations(1)
        ->Repetitions(repetitions)
        ->ReportAggregatesOnly(false)
        ->UseManualTime()
        ->Unit(benchmark::kMicrosecond);
  }
  Relay relay(unreported, report_context);
  benchmark::RunSpecifiedBenchmarks(&relay);
}

}  // namespace dotbench::bench
