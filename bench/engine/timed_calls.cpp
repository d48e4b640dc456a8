// The calls that are timed. Each sample gets input of its own, and each call has its result judged.
#include <algorithm>
#include <thread>

#include "devices/cpu_device.hpp"
#include "engine/case_runner.hpp"
#include "engine/google_benchmark.hpp"
#include "support/measuring.hpp"

namespace dotbench::bench {
namespace {

// A call this long hides all that a warm-up would remove.
constexpr double kSelfWarmingSeconds = 0.05;
// A batch is cut short to last about this long.
constexpr double kBatchSeconds = 0.01;
constexpr int kTriesToQueue = 8;
// The host cannot wait for threads that a kernel has left running.
constexpr std::chrono::milliseconds kLateThreadsWait{100};
// The calls of a batch share their input, so these single calls go first, to show a cached result.
constexpr int kCallsBeforeBatches = 8;

struct NotQueued : Unsupported {
  NotQueued()
      : Unsupported(
            "its calls cannot be queued ahead of the GPU: it waits for the GPU, or makes too many "
            "launches") {}
};

// Planted terms would end the cancellation, and with it the slow path of an exact sum.
Keeps what_changes_keep(const Problem& problem, const Timing& test) {
  if (test.keeps_sums) return Keeps::sums;
  const bool may_cancel = problem.x.data || problem.recipe.data == Data::ill_conditioned ||
                          problem.recipe.data == Data::whole_range;
  return may_cancel ? Keeps::cancellation : Keeps::nothing;
}

// So that a row does not depend on how many launches came before it.
void choose_faster_launch_slots(Device& device, const std::function<double()>& sample) {
  constexpr double kLongestAffectedMicroseconds = 200;
  const double first = sample();
  if (first > kLongestAffectedMicroseconds) return;
  const double here = std::min(first, sample());
  device.switch_launch_slots();
  if (std::min(sample(), sample()) > here) device.switch_launch_slots();
}

}  // namespace

CaseRunner::Batch CaseRunner::make_batch() {
  if (by_host_clock_) throw NotQueued();
  const auto calls =
      static_cast<int>(std::clamp<double>(kBatchSeconds / job_.call_seconds, 2, placed_.slots()));
  const auto run = [this, calls] {
    for (int slot = 0; slot < calls; ++slot) kernel_.run(placed_.result(slot));
  };
  expect_call(job_.call_seconds);
  return {calls, job_.options.timing == TimingMode::graph ? device_.record_graph(run) : run};
}

// The times are for each of its calls.
std::optional<Sample> CaseRunner::time_sample(const Batch& batch, const Edits& edits, Cache cache) {
  expect_call(batch.calls * job_.call_seconds);
  TimerGuard guard = placed_.set_up_timing(edits, kernel_.model.result, batch.calls);
  guard.before_copy = kernel_.collect;
  const std::function<void()> calls =
      batch.run ? batch.run : [this, result = placed_.result()] { kernel_.run(result); };
  double host_us = kNotMeasured;
  const auto clocked_calls = [&] {
    const Stopwatch clock;
    calls();
    host_us = 1e6 * clock.seconds() / batch.calls;
  };
  Call call = placed_.call();
  if (by_host_clock_) call.result_on = ResultOn::host;
  std::optional<double> microseconds;
  if (device_.kind() == DeviceKind::cpu) {
    microseconds = device_.time(calls, call, cache, guard);
  } else if (batch.run || (job_.variant->is_users() && call.result_on == ResultOn::device)) {
    microseconds = device_.time_queued(clocked_calls, batch.run ? Cache::hot : cache, guard);
  } else {
    microseconds = device_.time(clocked_calls, call, cache, guard);
  }
  settle();
  outcome_.calls += batch.calls;
  if (!microseconds) return std::nullopt;
  return Sample{*microseconds / batch.calls, 0, host_us};
}

Verdict CaseRunner::judge_timed_call(const Changes& changes, const Change& change, int slot) {
  std::optional<Values> value = placed_.result_when_timer_stopped(kernel_.model.result, slot);
  if (!value) return {Kind::wrote_past_result};
  const auto on_host = [&](Values all) { return changes.judge(change, std::move(all)); };
  Verdict verdict = judge_at(placed_.copy_when_timer_stopped(slot), on_host)(std::move(*value));
  if (verdict.passed()) {
    recycle_if_long(verdict.value);
    return verdict;
  }
  if (device_.kind() == DeviceKind::cpu) std::this_thread::sleep_for(kLateThreadsWait);
  collect();
  value = placed_.read_result(kernel_.model.result, slot);
  const bool was_late =
      value && judge_at(placed_.result(slot), on_host)(std::move(*value)).passed();
  verdict.kind = was_late ? Kind::unfinished : Kind::wrong_when_timed;
  if (!verdict.cause.empty())
    verdict.cause =
        was_late ? ""
                 : "it has passed other calls, so look for a cached result, kept state or a race";
  return verdict;
}

// From the quicker of two samples, unless a call is known to be slow.
int CaseRunner::choose_sample_count(const Timing& test, bool slow,
                                    const std::function<double()>& sample) const {
  double cost = job_.call_seconds;
  for (int pilot = 0; pilot < 2 && !slow; ++pilot) {
    const Stopwatch clock;
    sample();
    cost = pilot == 0 ? clock.seconds() : std::min(cost, clock.seconds());
  }
  const int count = sample_count(cost, test.leading, test.sampling_seconds);
  // Judging a large result on the host can cost many times the call, and one sample is too few.
  return op_.large_results != nullptr && !slow && !test.sampling_seconds ? std::max(count, 3)
                                                                         : count;
}

Verdict CaseRunner::run(const Timing& test) {
  const auto timed = [&](const ErrorModel& model) { return time_calls(test, model); };
  try {
    return by_fitting_model(timed);
  } catch (const NotQueued&) {
    if (job_.options.timing != TimingMode::call) throw;
    by_host_clock_ = true;
    return by_fitting_model(timed);
  }
}

// `model` may be the kernel's own, which is known only once that is prepared.
Verdict CaseRunner::time_calls(const Timing& test, const ErrorModel& model) {
  const bool is_floor = job_.variant->role == Role::floor;
  if (is_floor) load(problem_);
  const Reference* reference = is_floor ? nullptr : &load_with_reference(problem_);
  // Built-in variants are held to this when they are first judged, and it takes a pass over memory.
  const bool watches_inputs = job_.variant->is_users();
  if (watches_inputs) placed_.note_inputs();
  const ProfilerRange range(test.name);
  dismiss_idle_threads();
  Call call = call_in(job_.options.launch);
  call.cache = test.cache;
  prepare(call);
  placed_.passed_by.insert(job_.variant);

  const std::uint64_t seed =
      random_bits(scramble(problem_.recipe.seed), 2 * test.round + (test.cache == Cache::hot));
  Random random(~seed);
  const auto changes = is_floor ? nullptr : op_.changes({problem_, *reference, model, seed});
  Verdict verdict;
  const auto judged_sample = [&](const Batch& batch, const Change& change, Cache cache) {
    if (verdict.failed()) return std::optional(Sample{1});
    std::optional<Sample> sample = time_sample(batch, change.edits, cache);
    for (int slot = 0; slot < batch.calls && verdict.passed(); ++slot) {
      verdict = judge_timed_call(*changes, change, slot);
    }
    if (sample) sample->checked_calls = batch.calls;
    return sample;
  };
  Batch batch;
  const auto try_sample = [&] {
    if (!changes) return time_sample(batch, {}, test.cache);
    const Change change = changes->for_timing(what_changes_keep(problem_, test));
    if (change.is_telling) return judged_sample(batch, change, test.cache);
    // A stale result could pass that, so a telling call goes beside it, and is not recorded.
    const Change telling = changes->telling(random.coin());
    const bool telling_first = random.coin();
    if (telling_first) judged_sample(batch, telling, Cache::hot);
    const std::optional<Sample> recorded = judged_sample(batch, change, test.cache);
    if (!telling_first) judged_sample(batch, telling, Cache::hot);
    return recorded;
  };
  const auto take_sample = [&] {
    for (int tries = 0; tries < kTriesToQueue; ++tries) {
      if (const std::optional<Sample> sample = try_sample()) return *sample;
    }
    throw NotQueued();
  };
  if (job_.options.timing != TimingMode::call) {
    for (int call = 0; call < kCallsBeforeBatches; ++call) take_sample();
    if (verdict.passed()) batch = make_batch();
  }
  const auto sample = [&] { return take_sample().microseconds; };

  // A floor is never judged, so all that is known of its time may be a forecast that overstates it.
  const bool slow = !is_floor && job_.call_seconds >= kSelfWarmingSeconds;
  const double warm_up_us = slow ? 0 : sample();
  if (!slow && test.cache == Cache::cold && device_.kind() == DeviceKind::gpu) {
    choose_faster_launch_slots(device_, sample);
  }
  const int samples = test.samples ? *test.samples : choose_sample_count(test, slow, sample);
  std::vector<Measurement> measurements =
      run_fixture(test.name, test.repetitions, samples, take_sample);
  for (Measurement& measurement : measurements)
    measurement.host_clock = by_host_clock_ && job_.options.result_on == ResultOn::device;

  if (kernel_.inspect) kernel_.inspect();
  if (const std::optional<Kind> damage = find_damage(watches_inputs)) verdict = {*damage};
  if (verdict.failed()) {
    outcome_.cost = {extent_of(problem_).terms(), 1e-6 * warm_up_us};
    return verdict;
  }
  outcome_.cost = {extent_of(problem_).terms(), 1e-6 * measurements.back().median_us};
  outcome_.measurements = std::move(measurements);
  return {};
}

}  // namespace dotbench::bench
