#include "runner/sitting.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "cases/names.hpp"
#include "cases/operation.hpp"
#include "devices/cpu_device.hpp"
#include "runner/repeat_study.hpp"
#include "variants/table.hpp"

namespace dotbench::bench {
namespace {

using Clock = std::chrono::steady_clock;

constexpr Index kStructurePasses = 2;
// Work on another stream overtakes this, and the garbage queued behind it then spoils its result.
constexpr double kBusyMicroseconds = 200;
constexpr std::size_t kKeptEntries = 16;
// What the judge holds on the host for each entry of a result.
constexpr std::size_t kJudgeBytesPerEntry = 160;
// A call this long hides all that a warm-up would remove, once its code is loaded.
constexpr double kSelfWarmingSeconds = 0.05;
// The most that evicting the cache is taken to add to a sample.
constexpr double kEvictionSeconds = 0.01;

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

// A copy, so that the memory of a long result is not kept.
Values first_few(const Values& values) {
  return {values.begin(), values.begin() + std::min(values.size(), kKeptEntries)};
}

bool same_integers(const Problem& a, const Problem& b) {
  return a.recipe.magnitude == b.recipe.magnitude && a.recipe.period_bits == b.recipe.period_bits;
}

std::string bytes_text(std::size_t bytes) { return format_bytes(static_cast<double>(bytes)); }

}  // namespace

Sitting::Sitting(WorkerState& worker, Device& device, std::size_t setup,
                 const std::vector<std::size_t>& entries)
    : worker_(worker),
      device_(device),
      index_(setup),
      setup_(worker.plan().setups[setup]),
      free_bytes_(device.free_bytes()) {
  std::vector<std::size_t> unjudged;
  for (const std::size_t entry : entries) {
    try {
      admit(entry);
    } catch (const OutOfMemory& error) {
      worker_.exclude(entry, RowStatus::skipped, error.what());
    }
    const bool gives_result = worker_.plan().variant_of(entry).role != Role::floor;
    if (gives_result && worker_.ledger.judged(entry) == nullptr) unjudged.push_back(entry);
  }
  for (Index pass = 0; pass < kStructurePasses; ++pass) test_structure(unjudged, pass);
  test_rounding(unjudged);
}

// Allocated only once a variant needs it, because all may be skipped.
Stage& Sitting::stage() {
  if (!stage_) {
    worker_.begin_setup(index_);
    return stage_.emplace(device_, setup_.problem, setup_.options);
  }
  return *stage_;
}

void Sitting::load_real_data() {
  if (holds_real_data_) return;
  const ProfilerRange range("load");
  worker_.begin_setup(index_);
  stage().load(setup_.problem);
  holds_real_data_ = true;
}

Refusal Sitting::lacks_memory(const Variant& variant) const {
  const std::size_t needed = bytes_needed(setup_, variant);
  if (needed > free_bytes_) {
    return fmt::format("needs {}, and the {} has {} free", bytes_text(needed),
                       setup_.device == DeviceKind::gpu ? "GPU" : "host", bytes_text(free_bytes_));
  }
  const auto entries = static_cast<std::size_t>(result_entries(setup_.problem));
  if (entries > kKeptEntries && entries > free_host_bytes() / kJudgeBytesPerEntry) {
    return fmt::format("the host lacks the {} that judging this result takes",
                       bytes_text(entries * kJudgeBytesPerEntry));
  }
  return std::nullopt;
}

// An entry that has been timed before is not held to the budget again, so all rounds agree.
void Sitting::admit(std::size_t entry) {
  const Variant& variant = worker_.plan().variant_of(entry);
  if (const Refusal refusal = lacks_memory(variant)) {
    return worker_.exclude(entry, RowStatus::skipped, *refusal);
  }
  std::optional<double> expected;
  for (const Cache cache : worker_.plan().entries[entry].caches) {
    for (const Timed* timed : worker_.ledger.timings_of({entry, cache})) {
      expected = std::max(expected.value_or(0), timed->median_us * 1e-6);
    }
  }
  if (!expected) {
    const Settings& settings = worker_.settings;
    const double budget = leads(variant) ? settings.leading_budget : settings.budget;
    const Forecast foreseen = forecast_call(entry, budget);
    if (!foreseen.within_budget) {
      return worker_.exclude(entry, RowStatus::skipped,
                             fmt::format("a call would take about {:.2g} s, and --budget is {:g} s",
                                         foreseen.seconds, budget));
    }
    expected = foreseen.seconds;
  }
  const Call& call = stage().call();
  worker_.begin_entry(entry, *expected);
  contenders_[entry] = {variant.prepare(call, device_), *expected};
}

Forecast Sitting::forecast_call(std::size_t entry, double budget) {
  const std::string family = worker_.family_of(entry);
  const auto known = worker_.paces.find(family);
  const Forecast foreseen =
      forecast(extent_of(setup_.problem).terms(), budget,
               known != worker_.paces.end() ? std::optional(known->second) : std::nullopt,
               [&](Index terms, double expected) { return probe(entry, terms, expected); });
  if (foreseen.evidence.seconds > 0) worker_.paces[family] = foreseen.evidence;
  return foreseen;
}

Pace Sitting::probe(std::size_t entry, Index terms, double expected_seconds) {
  const ProfilerRange range("probe");
  const Variant& variant = worker_.plan().variant_of(entry);
  const Problem part = shortened(setup_.problem, terms);
  load_real_data();
  Call call = stage().call();
  call.x.layout = part.x.layout;
  call.y.layout = part.y.layout;
  // A variant that takes no shorter call has to be trusted with the whole one.
  if (refusal_of(variant, call)) return {extent_of(setup_.problem).terms(), 0};

  worker_.begin_entry(entry, 3 * expected_seconds);
  const Kernel kernel = variant.prepare(call, device_);
  kernel.run();
  device_.synchronize();
  // The better of two, so that one interruption does not cost the variant its rows.
  const std::vector<double> samples = device_.time(kernel.run, call, Cache::hot, 2);
  return {extent_of(part).terms(), *std::min_element(samples.begin(), samples.end()) * 1e-6};
}

// Each kind of integer data is generated once, for all the variants that need it.
void Sitting::test_structure(const std::vector<std::size_t>& entries, Index pass) {
  const ProfilerRange range("structure");
  std::map<std::size_t, Problem> waiting;
  for (const std::size_t entry : entries) {
    if (contenders_.count(entry) == 0) continue;
    const Promise& promise = contenders_.at(entry).kernel.promise;
    if (pass >= covering_passes(setup_.problem, promise)) continue;
    waiting.emplace(entry, structure_problem(setup_.problem, promise, pass));
  }
  while (!waiting.empty()) {
    const Problem integers = waiting.begin()->second;
    worker_.begin_setup(index_);
    const std::shared_ptr<const Reference> reference = worker_.references.of(integers);
    holds_real_data_ = false;
    bool loaded = false;
    for (const std::size_t entry : entries) {
      const auto found = waiting.find(entry);
      if (found == waiting.end() || !same_integers(found->second, integers)) continue;
      waiting.erase(found);
      if (!loaded) {
        worker_.begin_setup(index_);
        stage().load(integers);
      }
      const Contender& contender = contenders_.at(entry);
      worker_.begin_entry(entry, 2 * contender.expected_seconds);
      device_.stay_busy(kBusyMicroseconds);
      const Verdict verdict = judge_structure_pass(stage(), contender.kernel, integers, *reference);
      loaded = verdict.passed;  // A wrong kernel may have written to its input.
      if (!verdict.passed) reject(entry, verdict);
    }
  }
}

void Sitting::test_rounding(const std::vector<std::size_t>& entries) {
  const ProfilerRange range("rounding");
  std::shared_ptr<const Reference> reference;
  for (const std::size_t entry : entries) {
    if (contenders_.count(entry) == 0) continue;
    worker_.begin_setup(index_);
    if (!reference) reference = worker_.references.of(setup_.problem);
    const Contender& contender = contenders_.at(entry);
    if (reference->saw_nan && !contender.kernel.promise.passes_over_nan) {
      contenders_.erase(entry);
      worker_.exclude(entry, RowStatus::skipped, "its answer is undefined when x holds NaN");
      continue;
    }
    load_real_data();
    worker_.begin_entry(entry, contender.expected_seconds);
    Judged judged;
    judged.verdict = judge_rounding(stage(), contender.kernel, setup_.problem, *reference);
    if (judged.verdict.passed && worker_.settings.studies_repeats) {
      worker_.begin_entry(entry, 2 * contender.expected_seconds + kLongStudySeconds);
      study_repeats(stage(), worker_.plan().variant_of(entry), contender.kernel, setup_.problem,
                    *reference, judged);
    }
    if (!judged.verdict.passed) {
      reject(entry, judged.verdict);
      continue;
    }
    judged.entry = entry;
    judged.digest = digest(judged.verdict.value);
    judged.condition = reference->condition;
    judged.reference_rel_error = reference->kahan_rel_error;
    judged.verdict.value = first_few(judged.verdict.value);
    judged.verdict.exact = first_few(judged.verdict.exact);
    worker_.report(judged);
  }
}

void Sitting::reject(std::size_t entry, const Verdict& verdict) {
  worker_.report(Excluded{entry, RowStatus::wrong, verdict.reason, first_few(verdict.value),
                          first_few(verdict.exact)});
  contenders_.erase(entry);
  holds_real_data_ = false;
}

std::vector<double> Sitting::sample(Trial trial) {
  const auto found = contenders_.find(trial.entry);
  if (found == contenders_.end()) return {};
  const Kernel& kernel = found->second.kernel;
  const double expected = found->second.expected_seconds;
  const Settings& settings = worker_.settings;
  const std::string family = worker_.family_of(trial.entry);
  const auto time = [&](int count) {
    worker_.begin_entry(trial.entry, count * (expected + kEvictionSeconds));
    return device_.time(kernel.run, stage().call(), trial.cache, count);
  };

  load_real_data();
  const ProfilerRange range(worker_.plan().name_of(trial));
  worker_.begin_entry(trial.entry, expected);
  dismiss_idle_threads();
  const auto pace = worker_.paces.find(family);
  if (pace == worker_.paces.end() || pace->second.seconds < kSelfWarmingSeconds) {
    kernel.run();
    device_.synchronize();
  }

  std::vector<double> samples;
  const std::vector<const Timed*> earlier = worker_.ledger.timings_of(trial);
  if (!earlier.empty() || settings.samples) {
    samples = time(settings.samples ? *settings.samples : earlier.front()->samples_us.size());
  } else {
    // The quicker of two, unless the first is so slow that it must be the only sample.
    const bool leading = leads(worker_.plan().variant_of(trial.entry));
    int count = 1;
    for (int pilot = 0; pilot < 2; ++pilot) {
      const Clock::time_point start = Clock::now();
      samples = time(1);
      const double cost = seconds_since(start);
      count = std::max(count, sample_count(cost, leading, settings.sampling_time));
      if (cost > kSelfWarmingSeconds) break;
    }
    if (count > 1) samples = time(count);
  }
  if (kernel.inspect) kernel.inspect();
  worker_.paces[family] = {extent_of(setup_.problem).terms(),
                           *std::min_element(samples.begin(), samples.end()) * 1e-6};
  return samples;
}

}  // namespace dotbench::bench
