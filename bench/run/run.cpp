#include "run/run.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "run/cpu_load.hpp"
#include "run/profiler.hpp"
#include "run/progress.hpp"
#include "support/stop_signals.hpp"

namespace dotbench::bench {
namespace {

constexpr double kLeastSaveInterval = 1;
// Saving takes a core from the CPU variants, so it gets only a small share of the time.
constexpr double kSaveShare = 0.02;
// The rounds of such a run may be too short for the system's ticks to show other programs.
constexpr double kShortRunSeconds = 3;

// Zero if nothing was timed on the CPU.
int timed_cpu_threads(const RunResults& results) {
  int threads = 0;
  for (const Timed& timed : results.timings()) {
    const Setup& setup = results.plan().setup_of(timed.trial.entry);
    if (setup.device == DeviceKind::cpu) threads = std::max(threads, setup.options.threads);
  }
  return threads;
}

bool has_rows(const RunResults& results) {
  return !results.timings().empty() || results.has_findings();
}

// All the timing comes first, so that neither the seeds nor the profiler can disturb it.
void measure(RunResults& results, const Settings& settings, Engine& engine,
             const std::function<void()>& before_each_job) {
  const Stopwatch clock;
  Progress progress(results, settings.rounds);
  int round = 0;
  const char* later_work = nullptr;
  const RunJob run_job = [&](const Job& job) {
    if (later_work != nullptr) {
      progress.show(later_work, job, clock.seconds());
    } else {
      progress.show(round, clock.seconds());
    }
    before_each_job();
    return engine.run(job);
  };
  Rounds rounds(results, settings, run_job);
  for (; round < settings.rounds; ++round) {
    const CpuUse before = cpu_use();
    rounds.run(round);
    engine.end_worker();  // Each round has fresh processes, and another run gets its turn.
    if (was_busy(before, cpu_use(), timed_cpu_threads(results))) results.note_busy_cpu();
    require_something_to_time(results);
  }
  if (clock.seconds() < kShortRunSeconds && !results.cpu_busy() &&
      is_busy_now(timed_cpu_threads(results))) {
    results.note_busy_cpu();
  }
  if (settings.studies_errors) {
    later_work = "other seeds";
    rounds.study_seeds();
    engine.end_worker();
  }
  if (settings.profiles) {
    later_work = "profiling";
    collect_profile(results, run_job,
                    [&](Words launcher) { engine.start_workers_under(std::move(launcher)); });
  }
}

}  // namespace

void require_something_to_time(const RunResults& results) {
  const Plan& plan = results.plan();
  if (plan.entries.empty()) {
    throw UsageError("there is nothing to time: no variant and case match all of these flags.");
  }
  for (std::size_t entry = 0; entry < plan.entries.size(); ++entry) {
    if (has_rows(results) || results.excluded(entry) == nullptr) return;
  }
  throw UsageError(fmt::format(
      "there is nothing to time, because every case is skipped. {}: {}. Change the selection.",
      plan.row_names()[0], results.excluded(0)->reason()));
}

std::string carry_out(RunResults& results, const Settings& settings,
                      const RunDescription& description, Engine& engine,
                      std::vector<ResultFile>& files) {
  const StopSignalsHeld held;
  const Stopwatch clock;
  ResultJson json(results, description);
  const auto save_partial = [&] {
    const std::string text = json.text(engine.gpu_state(), true, clock.seconds());
    for (ResultFile& file : files) file.save_partial(text);
  };
  double next_save = 0;
  std::size_t saved_rows = 0;
  const auto save_if_due = [&] {
    const double now = clock.seconds();
    if (files.empty() || now < next_save || results.row_count() == saved_rows || !has_rows(results))
      return;
    saved_rows = results.row_count();
    save_partial();
    next_save = now + std::max(kLeastSaveInterval, (clock.seconds() - now) / kSaveShare);
  };
  try {
    measure(results, settings, engine, save_if_due);
    throw_if_stopped();
    json.forget_rows();
    std::string text = json.text(engine.gpu_state(), false, clock.seconds());
    const Words names = results.plan().row_names();
    for (ResultFile& file : files) file.save_complete(text, {names.begin(), names.end()});
    return text;
  } catch (...) {
    if (!has_rows(results)) throw;
    json.forget_rows();
    try {
      save_partial();
    } catch (const UsageError&) {
      // The earlier save stands, and the first failure is the one to report.
    }
    for (const ResultFile& file : files) {
      if (file.saved_at().empty()) continue;
      fmt::print(stderr, "The finished rows are in {}, marked as partial.\n", file.saved_at());
    }
    throw;
  }
}

}  // namespace dotbench::bench
