#include "run/ranking.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "model/names.hpp"
#include "support/measuring.hpp"

namespace dotbench::bench {
namespace {

constexpr std::size_t kMostFullTables = 50;
constexpr const char* kColumns = "{:>4}  {:<19} {:>12} {:>7} {:>8} {:>8} {:>12} {:>10} {:>10}  {}";

struct Standing {
  const Variant* variant = nullptr;
  const Judged* judged = nullptr;
  double microseconds = 0;
  double spread = 0;  // As a share of the time.
};

// Half the range of the rounds. One round has only its samples to show: half their middle half.
Standing standing_of(const RunResults& results, Trial trial) {
  std::map<int, std::vector<double>> by_round;
  std::vector<double> samples;
  for (const Timed* timed : results.timings_of(trial)) {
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
          values.size() > 1 ? range / 2 / time : kNotMeasured};
}

const Standing* fastest_in_role(const std::vector<Standing>& sorted, Role role) {
  const auto found = std::find_if(sorted.begin(), sorted.end(),
                                  [&](const Standing& s) { return s.variant->role == role; });
  return found != sorted.end() ? &*found : nullptr;
}

std::string figure(const char* format, double value) {
  return std::isnan(value) ? "-" : fmt::format(format, value);
}

std::string result_text(const Judged& judged, const Problem& problem) {
  const Verdict& verdict = judged.verdict;
  std::string text = format_values(verdict.value, problem.op, problem.type, 2);
  if (!verdict.path.empty()) text += " (" + verdict.path + ")";
  return verdict.structure_only ? text + " *" : text;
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
    every_row_ = every_row || tables <= kMostFullTables;
  }

  std::string text(const GpuState& gpu) {
    for (const Setup& setup : plan_.setups) {
      for (const Cache cache : {Cache::cold, Cache::hot}) add_case(setup, cache);
    }
    if (any_structure_only_) {
      text_ += "\n* Rounding could explain any error here, so only the structure was checked.\n";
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
  void add_case(const Setup& setup, Cache cache) {
    std::vector<Standing> standings;
    std::string untimed;
    for (const std::size_t entry : setup.entries) {
      const std::vector<Cache>& caches = plan_.entries[entry].caches;
      if (std::count(caches.begin(), caches.end(), cache) == 0) continue;
      if (const Verdict* excluded = results_.excluded(entry)) {
        untimed += untimed_line({entry, cache}, *excluded);
      } else if (!results_.timings_of({entry, cache}).empty()) {
        standings.push_back(standing_of(results_, {entry, cache}));
      }
    }
    if (standings.empty() && untimed.empty()) return;
    text_ += fmt::format("\n{} on the {}\n", case_id(plan_.case_of({setup.entries[0], cache})),
                         setup.device == DeviceKind::gpu ? "GPU" : "CPU");
    if (!standings.empty()) add_standings(*setup.problem, standings);
    text_ += untimed;
  }

  std::string untimed_line(Trial trial, const Verdict& excluded) {
    const Variant& variant = plan_.variant_of(trial.entry);
    const std::string why = name_of(excluded.status()) + ": " + excluded.reason();
    if (excluded.failed()) {
      findings_ += fmt::format("  {}\n    {}\n", plan_.name_of(trial), why);
    } else if (!every_row_ && !leads(variant)) {
      ++left_out_;
      return {};
    }
    return fmt::format("{:>4}  {:<19} {}\n", "-", variant.name, why);
  }

  void add_standings(const Problem& problem, std::vector<Standing>& standings) {
    std::sort(standings.begin(), standings.end(),
              [](const Standing& a, const Standing& b) { return a.microseconds < b.microseconds; });
    const Standing* floor = fastest_in_role(standings, Role::floor);
    const Standing* peer = fastest_in_role(standings, Role::baseline);
    add_line(text_, fmt::format(kColumns, "", "variant", "time (us)", "spread", "GB/s", "of read",
                                "vs " + (peer != nullptr ? peer->variant->name : "peer"), "ulps",
                                "rel. error", "result"));
    const auto bytes = static_cast<double>(bytes_read(problem));
    int rank = 0;
    for (const Standing& s : standings) {
      const bool ranked = s.variant->role != Role::floor;
      rank += ranked ? 1 : 0;
      if (!every_row_ && !leads(*s.variant) && rank > 1) {
        ++left_out_;
        continue;
      }
      const auto speed_against = [&](const Standing* other) {
        return other != nullptr ? other->microseconds / s.microseconds : kNotMeasured;
      };
      const Errors errors = s.judged != nullptr ? s.judged->verdict.errors : Errors{};
      any_structure_only_ |= s.judged != nullptr && s.judged->verdict.structure_only;
      add_line(text_,
               fmt::format(kColumns, ranked ? std::to_string(rank) : "", s.variant->name,
                           figure("{:.2f}", s.microseconds), figure("{:.1f}%", 100 * s.spread),
                           figure("{:.1f}", bytes / s.microseconds / 1e3),
                           figure("{:.0f}%", 100 * speed_against(floor)),
                           figure("{:.2f}x", speed_against(peer)), figure("{:.3g}", errors.ulps),
                           figure("{:.2g}", errors.relative),
                           s.judged != nullptr ? result_text(*s.judged, problem) : ""));
    }
  }

  const RunResults& results_;
  const Plan& plan_;
  bool every_row_ = false;
  bool any_structure_only_ = false;
  int left_out_ = 0;
  std::string text_;
  std::string findings_;
};

}  // namespace

std::string ranking_text(const RunResults& results, const GpuState& gpu, bool every_row) {
  return Ranking(results, every_row).text(gpu);
}

}  // namespace dotbench::bench
