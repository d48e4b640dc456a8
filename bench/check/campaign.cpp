#include "check/campaign.hpp"

#include <unistd.h>

#include <chrono>
#include <cmath>
#include <cstring>
#include <type_traits>
#include <utility>

#include "check/cause.hpp"
#include "runner/supervisor.hpp"

namespace dotbench::bench {
namespace {

using Clock = std::chrono::steady_clock;

constexpr Index kEveryLengthBelow = 2100;  // Shrinking bisects above this.
constexpr auto kShrinkingTime = std::chrono::seconds(10);
constexpr int kMostCrashes = 24;  // Enough to bisect any length that a check has.
constexpr int kCrashesPerTimeout = 12;

// Where the current row stands. The supervisor keeps it, so shrinking outlives a crash.
struct Progress {
  Finding finding;         // The shortest failure so far, if it has failed.
  Index passes_below = 0;  // No shorter length is left to try.
  int crashes = 0;
  bool finished = false;
};

// Calls `visit` with each field, so that packing and unpacking cannot disagree.
template <class Visit>
void for_fields(Progress& progress, Visit visit) {
  Finding& f = progress.finding;
  const auto each = [&](auto&... fields) { (visit(fields), ...); };
  each(progress.passes_below, progress.crashes, progress.finished, f.status, f.length, f.calls,
       f.seconds, f.incomplete, f.reason, f.cause, f.path, f.value, f.expected);
}

std::string pack(Progress progress) {
  std::string bytes;
  const auto put = [&](const auto* data, std::size_t count) {
    if (count > 0) bytes.append(reinterpret_cast<const char*>(data), count * sizeof *data);
  };
  for_fields(progress, [&](auto& field) {
    if constexpr (std::is_scalar_v<std::remove_reference_t<decltype(field)>>) {
      put(&field, 1);
    } else {
      const std::size_t count = field.size();
      put(&count, 1);
      put(field.data(), count);
    }
  });
  return bytes;
}

Progress unpack(const std::string& bytes) {
  Progress progress;
  std::size_t at = 0;
  const auto get = [&](auto* data, std::size_t count) {
    at += bytes.copy(reinterpret_cast<char*>(data), count * sizeof *data, at);
  };
  for_fields(progress, [&](auto& field) {
    if constexpr (std::is_scalar_v<std::remove_reference_t<decltype(field)>>) {
      get(&field, 1);
    } else {
      std::size_t count = 0;
      get(&count, 1);
      field.resize(count);
      get(field.data(), count);
    }
  });
  return progress;
}

// The rows in their order, and how far they have got. A worker advances its own copy in step.
class Agenda {
 public:
  // A file's case is staged once for all variants, and the battery takes a variant at a time.
  explicit Agenda(const Campaign& campaign)
      : by_case_(!campaign.checks.empty() && campaign.checks[0]->expected), campaign_(campaign) {}

  bool done() const { return next_ == campaign_.variants.size() * campaign_.checks.size(); }

  CheckRow current() const {
    const std::size_t variants = campaign_.variants.size();
    const std::size_t checks = campaign_.checks.size();
    return {campaign_.variants[by_case_ ? next_ % variants : next_ / checks],
            campaign_.checks[by_case_ ? next_ / variants : next_ % checks],
            {}};
  }

  void finish(const Finding& finding, const std::function<void(const CheckRow&)>& report) {
    const CheckRow row{current().variant, current().check, finding};
    report(row);
    for (++next_; finding.failed() && !by_case_ && !done() && current().variant == row.variant;
         ++next_) {
      CheckRow rest = current();
      rest.finding.status = CheckStatus::skipped;
      rest.finding.reason = "it has already failed " + row.check->name;
      report(rest);
    }
  }

 private:
  bool by_case_;
  const Campaign& campaign_;
  std::size_t next_ = 0;
};

// Tries each short length in turn, since a fault may come and go with the length, and then bisects.
void shrink(Examiner& examiner, const CheckRow& row, Progress& progress, const Channel& channel) {
  const Clock::time_point deadline = Clock::now() + kShrinkingTime;
  Index& low = progress.passes_below;
  while (low < progress.finding.length && progress.crashes < kMostCrashes &&
         Clock::now() < deadline) {
    channel.send(pack(progress));
    const Index length = low < kEveryLengthBelow ? low : low + (progress.finding.length - low) / 2;
    const Finding finding = examiner.attempt(*row.variant, *row.check, length);
    if (finding.failed()) {
      progress.finding = finding;
    } else {
      low = length + 1;
    }
  }
}

// If one of the experiments crashes, the next worker finds the failure settled with this cause.
void find_cause(Examiner& examiner, const CheckRow& row, Progress& progress,
                const Channel& channel) {
  if (!progress.finding.cause.empty()) return;
  progress.passes_below = progress.finding.length;
  Progress settled = progress;
  settled.finding.cause =
      "a read or a write outside its buffers: it also crashes or hangs at times";
  channel.send(pack(settled));
  progress.finding.cause = likely_cause(examiner, *row.variant, *row.check, progress.finding);
}

}  // namespace

void run_campaign(const Campaign& campaign, const std::function<void(const CheckRow&)>& report) {
  Agenda agenda(campaign);
  Progress progress;
  if (agenda.done()) return;

  Job job;
  job.work = [&](const Channel& channel) {
    const std::unique_ptr<Device> device = campaign.open_device();
    Examiner examiner(*device, campaign.options,
                      [&](Index length, double seconds) { channel.begin(length, seconds); });
    for (; !agenda.done(); progress = {}) {
      const CheckRow row = agenda.current();
      if (!progress.finding.failed()) progress.finding = examiner.examine(*row.variant, *row.check);
      if (progress.finding.failed()) {
        if (!row.check->expected) shrink(examiner, row, progress, channel);
        find_cause(examiner, row, progress, channel);
      }
      channel.end();
      progress.finished = true;
      channel.send(pack(progress));
      agenda.finish(progress.finding, [](const CheckRow&) {});
    }
  };
  job.receive = [&](const std::string& message) {
    progress = unpack(message);
    if (progress.finished) agenda.finish(std::exchange(progress, {}).finding, report);
  };
  job.failed = [&](const Failure& failure) {
    if (!progress.finding.cause.empty()) return;
    progress.finding = {};
    progress.finding.status = failure.timed_out ? CheckStatus::timeout : CheckStatus::crashed;
    progress.finding.length = static_cast<Index>(failure.item);
    progress.finding.reason = failure.reason;
    progress.crashes += failure.timed_out ? kCrashesPerTimeout : 1;
  };
  supervise(job);
}

void run_campaign_unsupervised(const Campaign& campaign,
                               const std::function<void(const CheckRow&)>& report) {
  const std::unique_ptr<Device> device = campaign.open_device();
  Examiner examiner(*device, campaign.options, [](Index, double seconds) {
    alarm(static_cast<unsigned>(std::ceil(seconds)));
  });
  for (Agenda agenda(campaign); !agenda.done();) {
    const CheckRow row = agenda.current();
    agenda.finish(examiner.examine(*row.variant, *row.check), report);
  }
  alarm(0);
}

}  // namespace dotbench::bench
