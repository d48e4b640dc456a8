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

}  // namespace

Run::Run(Plan plan, const Settings& settings, const RunDescription& description, Engine& engine,
         std::vector<ResultFile>& files)
    : results_(std::move(plan)),
      settings_(settings),
      json_(results_, description),
      engine_(engine),
      files_(files) {
  require_something_to_time();
}

bool Run::has_results() const { return !results_.timings().empty() || results_.has_findings(); }

void Run::require_something_to_time() const {
  const Plan& plan = results_.plan();
  if (plan.entries.empty()) {
    throw UsageError("there is nothing to time: no variant and case match all of these flags.");
  }
  for (std::size_t entry = 0; entry < plan.entries.size(); ++entry) {
    if (has_results() || results_.excluded(entry) == nullptr) return;
  }
  throw UsageError(fmt::format(
      "there is nothing to time, because every case is skipped. {}: {}. Change the selection.",
      plan.row_names()[0], results_.excluded(0)->reason()));
}

// All the timing comes first, so that neither the seeds nor the profiler can disturb it.
void Run::measure() {
  Progress progress(results_, settings_.rounds);
  int round = 0;
  const char* later_work = nullptr;
  const RunJob run_job = [&](const Job& job) {
    if (later_work != nullptr) {
      progress.show(later_work, job, clock_.seconds());
    } else {
      progress.show(round, clock_.seconds());
    }
    save_if_due();
    return engine_.run(job);
  };
  Rounds rounds(results_, settings_, run_job);
  for (; round < settings_.rounds; ++round) {
    const CpuUse before = cpu_use();
    rounds.run(round);
    engine_.end_worker();  // Each round has fresh processes, and another run gets its turn.
    if (was_busy(before, cpu_use(), timed_cpu_threads(results_))) results_.note_busy_cpu();
    require_something_to_time();
  }
  if (clock_.seconds() < kShortRunSeconds && !results_.cpu_busy() &&
      is_busy_now(timed_cpu_threads(results_))) {
    results_.note_busy_cpu();
  }
  if (settings_.studies_errors) {
    later_work = "other seeds";
    rounds.study_seeds();
    engine_.end_worker();
  }
  if (settings_.profiles) {
    later_work = "profiling";
    collect_profile(results_, run_job,
                    [this](Words launcher) { engine_.start_workers_under(std::move(launcher)); });
  }
}

void Run::carry_out() {
  const StopSignalsHeld held;
  try {
    measure();
    throw_if_stopped();
    json_.forget_rows();
    const Words names = results_.plan().row_names();
    for (ResultFile& file : files_) file.save_complete(json(false), {names.begin(), names.end()});
  } catch (...) {
    save_what_is_finished();
    throw;
  }
}

void Run::save_if_due() {
  const double now = clock_.seconds();
  if (now < next_save_ || results_.row_count() == saved_rows_ || !has_results()) return;
  save_partial();
  next_save_ = now + std::max(kLeastSaveInterval, (clock_.seconds() - now) / kSaveShare);
}

void Run::save_partial() {
  saved_rows_ = results_.row_count();
  if (files_.empty()) return;
  const std::string text = json(true);
  for (ResultFile& file : files_) file.save_partial(text);
}

void Run::save_what_is_finished() {
  if (!has_results()) return;
  json_.forget_rows();
  try {
    save_partial();
  } catch (const UsageError&) {
    // The earlier save stands, and the first failure is the one to report.
  }
  for (const ResultFile& file : files_) {
    if (file.saved_at().empty()) continue;
    fmt::print(stderr, "The finished rows are in {}, marked as partial.\n", file.saved_at());
  }
}

}  // namespace dotbench::bench
