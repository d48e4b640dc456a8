#include "run/ranking.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "model/names.hpp"
#include "support/measuring.hpp"

namespace dotbench::bench {
namespace {

constexpr std::size_t kMostFullTables = 50;
constexpr std::size_t kLeastNameWidth = 19;
constexpr const char* kColumns =
    "{:>4}  {} {:>12} {:>7} {:>8} {:>8} {:>12} {:>10} {:>10} {:>7}  {}";

struct Standing {
  const Variant* variant = nullptr;
  const Judged* judged = nullptr;
  double microseconds = 0;
  double spread = 0;  // As a share of the time.
  Index checked_calls = 0;
};

// Half the range of the rounds. One round has only its samples to show: half their middle half.
Standing standing_of(const RunResults& results, Trial trial) {
  std::map<int, std::vector<double>> by_round;
  std::vector<double> samples;
  Index checked_calls = 0;
  for (const Timed* timed : results.timings_of(trial)) {
    checked_calls += timed->measurement.checked_calls;
    by_round[timed->round].push_back(timed->measurement.median_us);
    samples.insert(samples.end(), timed->measurement.samples_us.begin(),
                   timed->measurement.samples_us.end());
  }
  std::vector<double> rounds;
  rounds.reserve(by_round.size());
  for (const auto& item : by_round) rounds.push_back(median(item.second));
  std::vector<double> values = rounds.size() > 1 ? rounds : samples;
  std::sort(values.begin(), values.end());
  const std::size_t trimmed = rounds.size() > 1 ? 0 : values.size() / 4;
  const double range = values[values.size() - 1 - trimmed] - values[trimmed];
  const double time = median(rounds);
  return {&results.plan().variant_of(trial.entry), results.judged(trial.entry), time,
          values.size() > 1 ? range / 2 / time : kNotMeasured, checked_calls};
}

const Standing* fastest_in_role(const std::vector<Standing>& sorted, Role role, Op op) {
  const auto found = std::find_if(sorted.begin(), sorted.end(), [&](const Standing& s) {
    return s.variant->role_in(op) == role;
  });
  return found != sorted.end() ? &*found : nullptr;
}

std::string figure(const char* format, double value) {
  return std::isnan(value) ? "-" : fmt::format(format, value);
}

bool has_no_correct_digit(const Judged& judged) {
  const Values& exact = judged.verdict.exact;
  const bool finite =
      std::all_of(exact.begin(), exact.end(), [](double e) { return std::isfinite(e); });
  return finite && !exact.empty() && !(judged.verdict.errors.relative < 0.5);
}

std::string result_text(const Judged& judged, const Setup& setup) {
  const Problem& problem = *setup.problem;
  const Verdict& verdict = judged.verdict;
  std::string text = format_values(verdict.value, problem.op, problem.type, 2);
  if (!verdict.path.empty()) text += " (" + verdict.path + ")";
  if (const int granted = judged.granted_threads.value_or(setup.options.threads);
      granted < setup.options.threads) {
    text += fmt::format(" (on only {} threads)", granted);
  }
  return has_no_correct_digit(judged) ? text + " *" : text;
}

void add_line(std::string& text, std::string line) {
  line.erase(line.find_last_not_of(' ') + 1);
  text += line + "\n";
}

class Ranking {
 public:
  Ranking(const RunResults& results, bool every_row) : results_(results), plan_(results.plan()) {
    std::size_t tables = 0;
    for (const Setup& setup : plan_.setups) tables += plan_.entries[setup.entries[0]].caches.size();
    for (const Variant* variant : plan_.variants)
      name_width_ = std::max(name_width_, label_of(*variant).size());
    whole_sweeps_ = every_row;
    every_row_ = every_row || tables <= kMostFullTables;
  }

  std::string text(const GpuState& gpu) {
    for (const Setup& setup : plan_.setups) {
      for (const Cache cache : {Cache::cold, Cache::hot}) add_case(setup, cache);
    }
    if (any_without_digits_) {
      text_ +=
          "\n* No digit of this result is correct. Rounding in that order can explain it on this "
          "data.\n";
    }
    if (any_unranked_) {
      text_ +=
          "\n! Not ranked: it declares lower precision, or took less than half the time of reading "
          "its input.\n";
    }
    if (left_out_ > 0) {
      text_ += fmt::format("\n{} slower or skipped rows are not shown. --all-rows shows them.\n",
                           left_out_);
    }
    if (gpu.busy) text_ += "\nWarning: another process was using the GPU.\n";
    if (gpu.throttled) text_ += "\nWarning: the GPU was throttled.\n";
    return findings_.empty() ? text_ : text_ + "\nFailed, and not ranked:\n" + findings_;
  }

 private:
  std::string padded(const std::string& name) const {
    return fmt::format("{:<{}}", name, name_width_);
  }

  // Of a sweep only the first row is shown, which is its fastest.
  bool repeats_a_sweep(const Variant& variant, std::set<std::string>& shown) const {
    return !whole_sweeps_ && !variant.swept_kernel.empty() &&
           !shown.insert(variant.swept_kernel).second;
  }

  void add_case(const Setup& setup, Cache cache) {
    std::vector<Standing> standings;
    std::string untimed;
    std::set<std::string> skipped_sweeps;
    for (const std::size_t entry : setup.entries) {
      const std::vector<Cache>& caches = plan_.entries[entry].caches;
      if (std::count(caches.begin(), caches.end(), cache) == 0) continue;
      if (const Verdict* excluded = results_.excluded(entry)) {
        untimed += untimed_line({entry, cache}, *excluded, skipped_sweeps);
      } else if (!results_.timings_of({entry, cache}).empty()) {
        standings.push_back(standing_of(results_, {entry, cache}));
      }
    }
    if (standings.empty() && untimed.empty()) return;
    text_ += fmt::format("\n{} on the {}\n", case_id(plan_.case_of({setup.entries[0], cache})),
                         setup.device == DeviceKind::gpu ? "GPU" : "CPU");
    if (!standings.empty()) add_standings(setup, cache, standings);
    text_ += untimed;
  }

  std::string untimed_line(Trial trial, const Verdict& excluded,
                           std::set<std::string>& skipped_sweeps) {
    const Variant& variant = plan_.variant_of(trial.entry);
    const std::string why = name_of(excluded.status()) + ": " + excluded.reason();
    if (excluded.failed()) {
      findings_ += fmt::format("  {}\n    {}\n", plan_.name_of(trial), why);
    } else if ((!every_row_ && !leads(variant)) || repeats_a_sweep(variant, skipped_sweeps)) {
      ++left_out_;
      return {};
    }
    return fmt::format("{:>4}  {} {}\n", "-", padded(label_of(variant, plan_.case_of(trial).type)),
                       why);
  }

  void add_standings(const Setup& setup, Cache cache, std::vector<Standing>& standings) {
    const Problem& problem = *setup.problem;
    std::sort(standings.begin(), standings.end(),
              [](const Standing& a, const Standing& b) { return a.microseconds < b.microseconds; });
    const Standing* floor = fastest_in_role(standings, Role::floor, problem.op);
    const Standing* peer = fastest_in_role(standings, Role::baseline, problem.op);
    add_line(text_, fmt::format(kColumns, "", padded("variant"), "time (us)", "spread", "GB/s",
                                "of read", "vs " + (peer != nullptr ? peer->variant->name : "peer"),
                                "ulps", "rel. error", "checked", "result"));
    const auto bytes = static_cast<double>(bytes_read(problem));
    int rank = 0;
    std::set<std::string> sweeps;
    for (const Standing& s : standings) {
      if (repeats_a_sweep(*s.variant, sweeps)) {
        ++left_out_;
        continue;
      }
      // On a busy host the floor's threads can be slow, so it must outrun the peer as well.
      const auto outruns = [&](const Standing* other) {
        return 2 * s.microseconds < other->microseconds;
      };
      const bool too_fast = cache == Cache::cold && floor != nullptr && outruns(floor) &&
                            (peer == nullptr || outruns(peer));
      const bool marked = too_fast || s.variant->lower_precision.count(problem.type) > 0;
      const bool ranked = s.variant->role != Role::floor && !marked;
      any_unranked_ |= marked;
      rank += ranked ? 1 : 0;
      if (!every_row_ && !leads(*s.variant) && rank > 1) {
        ++left_out_;
        continue;
      }
      const auto speed_against = [&](const Standing* other) {
        return other != nullptr ? other->microseconds / s.microseconds : kNotMeasured;
      };
      const Errors errors = s.judged != nullptr ? s.judged->verdict.errors : Errors{};
      any_without_digits_ |= s.judged != nullptr && has_no_correct_digit(*s.judged);
      add_line(text_,
               fmt::format(kColumns,
                           ranked   ? std::to_string(rank)
                           : marked ? "!"
                                    : "",
                           padded(label_of(*s.variant, problem.type)),
                           figure("{:.2f}", s.microseconds), figure("{:.1f}%", 100 * s.spread),
                           figure("{:.1f}", bytes / s.microseconds / 1e3),
                           figure("{:.0f}%", 100 * speed_against(floor)),
                           figure("{:.2f}x", speed_against(peer)), figure("{:.3g}", errors.ulps),
                           figure("{:.2g}", errors.relative),
                           s.judged != nullptr ? std::to_string(s.checked_calls) : "",
                           s.judged != nullptr ? result_text(*s.judged, setup) : ""));
    }
  }

  const RunResults& results_;
  const Plan& plan_;
  std::size_t name_width_ = kLeastNameWidth;
  bool every_row_ = false;
  bool whole_sweeps_ = false;
  bool any_without_digits_ = false;
  bool any_unranked_ = false;
  int left_out_ = 0;
  std::string text_;
  std::string findings_;
};

}  // namespace

std::string ranking_text(const RunResults& results, const GpuState& gpu, bool every_row) {
  return Ranking(results, every_row).text(gpu);
}

}  // namespace dotbench::bench
