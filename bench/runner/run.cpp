#include "runner/run.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "cases/usage_error.hpp"
#include "runner/progress.hpp"
#include "runner/round.hpp"
#include "runner/supervisor.hpp"

namespace dotbench::bench {
namespace {

constexpr double kLeastSaveInterval = 1;
// Saving takes a core from the CPU variants, so it gets only a small share of the time.
constexpr double kSaveShare = 0.02;

}  // namespace

Run::Run(Plan plan, const Settings& settings, const RunDescription& description,
         std::vector<ResultFile>& files)
    : ledger_(std::move(plan)), settings_(settings), json_(ledger_, description), files_(files) {
  require_something_to_time();
}

double Run::seconds() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

bool Run::has_results() const { return !ledger_.timings().empty() || ledger_.has_findings(); }

void Run::require_something_to_time() const {
  const Plan& plan = ledger_.plan();
  if (plan.entries.empty()) {
    throw UsageError("there is nothing to time: no variant and case match all of these flags.");
  }
  for (std::size_t entry = 0; entry < plan.entries.size(); ++entry) {
    if (has_results() || ledger_.excluded(entry) == nullptr) return;
  }
  const Trial first = plan.trials().front();
  throw UsageError(fmt::format(
      "there is nothing to time, because every case is skipped. {}: {}. Change the selection.",
      plan.name_of(first), ledger_.excluded(first.entry)->reason));
}

void Run::carry_out() {
  const StopSignalsHeld held;
  try {
    Progress progress(ledger_, settings_.rounds);
    for (int round = 0; round < settings_.rounds; ++round) {
      run_round(ledger_, settings_, round, [&] {
        progress.show(round, seconds());
        save_if_due();
      });
      require_something_to_time();
    }
    if (files_.empty()) return;
    const std::string text = json(false);
    for (ResultFile& file : files_) file.save_complete(text);
  } catch (...) {
    save_what_is_finished();
    throw;
  }
}

void Run::save_if_due() {
  const double now = seconds();
  if (now < next_save_ || ledger_.row_count() == saved_rows_ || !has_results()) return;
  save_partial();
  next_save_ = now + std::max(kLeastSaveInterval, (seconds() - now) / kSaveShare);
}

void Run::save_partial() {
  saved_rows_ = ledger_.row_count();
  if (files_.empty()) return;
  const std::string text = json(true);
  for (ResultFile& file : files_) file.save_partial(text);
}

void Run::save_what_is_finished() {
  if (!has_results()) return;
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
