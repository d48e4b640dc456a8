#include "runner/round.hpp"

#include <algorithm>
#include <chrono>
#include <map>
#include <memory>
#include <random>

#include "runner/fixture.hpp"
#include "runner/sitting.hpp"

namespace dotbench::bench {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds kHealthInterval{500};

// The worker's side.
class RoundWorker {
 public:
  RoundWorker(Ledger& ledger, const Settings& settings, int round, const Channel& channel)
      : state_{ledger, settings, channel, {}, {}}, round_(round) {}

  void work() {
    std::vector<FixtureCase> cases;
    std::mt19937_64 random{std::random_device{}()};
    for (std::size_t setup = 0; setup < plan().setups.size(); ++setup) {
      std::vector<Trial> trials = due_trials(setup);
      if (!trials.empty()) open(plan().setups[setup].device);
      std::shuffle(trials.begin(), trials.end(), random);
      for (const Trial trial : trials) cases.push_back(fixture_case(trial));
    }
    run_fixtures(cases, state_.settings.repetitions,
                 [this](const std::string& json) { state_.report(LibraryContext{json}); });
    leave_sitting(true);
    state_.channel.end();
  }

 private:
  const Plan& plan() const { return state_.plan(); }

  std::vector<Trial> due_trials(std::size_t setup) const {
    std::vector<Trial> trials;
    for (const std::size_t entry : plan().setups[setup].entries) {
      for (const Cache cache : plan().entries[entry].caches) {
        if (state_.ledger.is_due({entry, cache}, round_)) trials.push_back({entry, cache});
      }
    }
    return trials;
  }

  // The first device to describe a key decides it, and the GPU is opened first.
  void open(DeviceKind kind) {
    std::unique_ptr<Device>& device = devices_[kind];
    if (device) return;
    device = state_.settings.open_device(kind);
    for (const auto& [key, value] : device->describe()) {
      const auto* number = std::get_if<std::int64_t>(&value);
      state_.report(number != nullptr ? Fact{key, {}, *number}
                                      : Fact{key, std::get<std::string>(value), std::nullopt});
    }
  }

  FixtureCase fixture_case(Trial trial) {
    return {plan().name_of(trial), [this, trial] { enter(plan().entries[trial.entry].setup); },
            [this, trial] { return sitting_->sample(trial); },
            [this, trial](const Measurement& m) {
              state_.report(Timed{trial, round_, m.repetition, m.median_us, m.samples_us});
            }};
  }

  void enter(std::size_t setup) {
    if (sitting_ && sitting_->setup() == setup) return;
    const DeviceKind kind = plan().setups[setup].device;
    leave_sitting(sitting_ && plan().setups[sitting_->setup()].device != kind);
    std::vector<std::size_t> entries;
    for (const Trial trial : due_trials(setup)) {
      if (entries.empty() || entries.back() != trial.entry) entries.push_back(trial.entry);
    }
    state_.begin_setup(setup);
    case_range_ = std::make_unique<ProfilerRange>(case_id(plan().setups[setup].base));
    sitting_ = std::make_unique<Sitting>(state_, *devices_.at(kind), setup, entries);
  }

  // Throttling shows only while the device is still warm from its work.
  void leave_sitting(bool last_on_device) {
    if (!sitting_) return;
    state_.begin_setup(sitting_->setup());
    if (last_on_device || Clock::now() >= next_health_check_) {
      state_.report(devices_.at(plan().setups[sitting_->setup()].device)->health());
      next_health_check_ = Clock::now() + kHealthInterval;
    }
    sitting_.reset();
    case_range_.reset();
  }

  WorkerState state_;
  int round_;
  std::map<DeviceKind, std::unique_ptr<Device>> devices_;
  std::unique_ptr<ProfilerRange> case_range_;
  std::unique_ptr<Sitting> sitting_;
  Clock::time_point next_health_check_;
};

}  // namespace

void run_round(Ledger& ledger, const Settings& settings, int round,
               const std::function<void()>& tick) {
  Job job;
  job.work = [&](const Channel& channel) { RoundWorker(ledger, settings, round, channel).work(); };
  job.receive = [&](const std::string& message) { ledger.record(decode_event(message)); };
  job.failed = [&](const Failure& failure) {
    const RowStatus status = failure.timed_out ? RowStatus::timeout : RowStatus::crashed;
    for (const std::size_t entry : entries_of_item(ledger.plan(), failure.item)) {
      ledger.record(Excluded{entry, status, failure.reason, {}, {}});
    }
  };
  job.tick = tick;
  supervise(job);
}

}  // namespace dotbench::bench
