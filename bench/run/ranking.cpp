#include "run/ranking.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "run/standings.hpp"
#include "run/summary.hpp"
#include "support/output.hpp"

namespace dotbench::bench {
namespace {

constexpr std::size_t kMostFullTables = 50;
constexpr std::size_t kMostTablesWithoutSummary = 4;
constexpr std::size_t kLeastNameWidth = 19;
constexpr const char* kColumns =
    "{:>4}  {} {:>12} {:>7} {:>8} {:>8} {:>12} {:>10} {:>10} {:>7}{}  {}";
constexpr const char* kCounterColumns = "      {} {:>12} {:>15} {:>10} {:>15} {:>10} {:>15}";

constexpr const char* kNoDigitNote =
    "* No digit of this result is correct. Rounding in that order can explain it on this data.";
constexpr const char* kUnrankedNote =
    "! Not ranked: it declares lower precision, or took less than half the time of reading its "
    "input.";
constexpr const char* kHostClockMark = "[host clock]";
constexpr const char* kHostClockNote =
    "[host clock] It waits for the GPU itself, so its time includes the launch and that wait.";
constexpr const char* kDefaultStreamMark = "[default stream]";
constexpr const char* kDefaultStreamNote =
    "[default stream] It ignores the stream that it is given, and was timed on the default stream.";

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

// The table's title says which device it is.
std::string peer_heading(const CaseStandings& c) {
  const std::string name = c.peer != nullptr ? c.peer->name : "peer";
  return name.rfind("cpu_", 0) == 0 ? name.substr(4) : name;
}

// It matters most for a user's kernel, which may come through Python.
bool shows_host_time(const CaseStandings& c) {
  return std::any_of(c.timed.begin(), c.timed.end(), [](const Standing& s) {
    return s.variant->on_gpu() && (s.variant->is_users() || s.host_clock);
  });
}

class Ranking {
 public:
  Ranking(const RunResults& results, bool every_row)
      : results_(results),
        plan_(results.plan()),
        cases_(standings_of(results)),
        every_row_(every_row || cases_.size() <= kMostFullTables),
        whole_sweeps_(every_row) {
    for (const Variant* variant : plan_.variants)
      name_width_ = std::max(name_width_, label_of(*variant).size());
  }

  std::string text(const GpuState& gpu) {
    for (const CaseStandings& c : cases_) add_case(c);
    for (const std::string& note : notes_) text_ += "\n" + note + "\n";
    if (left_out_ > 0) {
      text_ += fmt::format("\n{} slower or skipped rows are not shown. --all-rows shows them.\n",
                           left_out_);
    }
    if (!findings_.empty()) text_ += "\nFailed, and not ranked:\n" + findings_;
    if (cases_.size() > kMostTablesWithoutSummary) text_ += summary_text(results_, cases_);
    if (results_.cpu_busy())
      text_ += "\nWarning: other programs kept the CPU busy, so its times may be too long.\n";
    if (gpu.busy) text_ += "\nWarning: another process was using the GPU.\n";
    if (gpu.throttled) text_ += "\nWarning: the GPU was throttled.\n";
    return text_;
  }

 private:
  using Sweeps = std::set<std::string>;

  std::string padded(const std::string& name) const {
    return fmt::format("{:<{}}", name, name_width_);
  }

  // Of a sweep only the first row is shown, which is its fastest.
  bool leaves_out(const Variant& variant, bool is_fastest, Sweeps& shown) {
    const bool repeats_a_sweep = !whole_sweeps_ && !variant.swept_kernel.empty() &&
                                 !shown.insert(variant.swept_kernel).second;
    const bool left_out = repeats_a_sweep || !(every_row_ || leads(variant) || is_fastest);
    left_out_ += left_out ? 1 : 0;
    return left_out;
  }

  void add_case(const CaseStandings& c) {
    text_ += fmt::format("\n{} on the {}\n", case_id(c.the_case), device_label(*c.setup));
    std::vector<const Standing*> shown;
    Sweeps sweeps;
    bool past_fastest = false;
    for (const Standing& s : c.timed) {
      if (!leaves_out(*s.variant, !past_fastest, sweeps)) shown.push_back(&s);
      past_fastest |= s.rank == 1;
    }
    if (!shown.empty()) add_times(c, shown);
    add_untimed(c);
    add_counters(c, shown);
  }

  void add_times(const CaseStandings& c, const std::vector<const Standing*>& shown) {
    const Problem& problem = *c.setup->problem;
    const auto host_column = [with_host = shows_host_time(c)](const std::string& text) {
      return with_host ? fmt::format(" {:>10}", text) : "";
    };
    add_line(text_,
             fmt::format(kColumns, "", padded("variant"), "time (us)", "spread", "GB/s",
                         std::string("of ") + operation(problem.op).floor, "vs " + peer_heading(c),
                         "ulps", "rel. error", "checked", host_column("host (us)"), "result"));
    const auto bytes = static_cast<double>(bytes_read(problem));
    for (const Standing* s : shown) {
      const Errors errors = s->judged != nullptr ? s->judged->verdict.errors : Errors{};
      std::string result = s->judged != nullptr ? result_text(*s->judged, *c.setup) : "";
      if (s->host_clock) result = fmt::format("{} {}", kHostClockMark, result);
      if (s->host_clock) notes_.insert(kHostClockNote);
      if (s->ignores_stream) result = fmt::format("{} {}", kDefaultStreamMark, result);
      if (s->ignores_stream) notes_.insert(kDefaultStreamNote);
      if (s->marked) notes_.insert(kUnrankedNote);
      if (s->judged != nullptr && has_no_correct_digit(*s->judged)) notes_.insert(kNoDigitNote);
      add_line(
          text_,
          fmt::format(kColumns,
                      s->rank > 0 ? std::to_string(s->rank)
                      : s->marked ? "!"
                                  : "",
                      padded(label_of(*s->variant, problem.type)),
                      figure("{:.2f}", s->microseconds), figure("{:.1f}%", 100 * s->spread),
                      figure("{:.1f}", bytes / s->microseconds / 1e3),
                      figure("{:.0f}%", 100 * s->against_floor), figure("{:.2f}x", s->against_peer),
                      figure("{:.3g}", errors.ulps), figure("{:.2g}", errors.relative),
                      s->judged != nullptr ? std::to_string(s->checked_calls) : "",
                      host_column(figure("{:.2f}", s->host_us)), result));
    }
  }

  void add_untimed(const CaseStandings& c) {
    Sweeps sweeps;
    for (const std::size_t entry : c.untimed) {
      const Variant& variant = plan_.variant_of(entry);
      const Verdict& excluded = *results_.excluded(entry);
      // A traceback is shown once in full, and otherwise by its last line.
      const Words lines = split(excluded.reason(), '\n');
      const std::string why = name_of(excluded.status()) + ": " + printable(lines.back());
      if (excluded.failed()) {
        findings_ += fmt::format("  {}\n    {}\n", plan_.name_of({entry, c.the_case.cache}), why);
        if (lines.size() > 1 && shown_in_full_.insert(excluded.reason()).second) {
          for (const std::string& line : lines) findings_ += "      " + printable(line) + "\n";
        }
      } else if (leaves_out(variant, false, sweeps)) {
        continue;
      }
      text_ += fmt::format("{:>4}  {} {}\n", "-", padded(label_of(variant, c.the_case.type)), why);
    }
  }

  // They are the same for both cache states, and are shown under the first.
  void add_counters(const CaseStandings& c, const std::vector<const Standing*>& shown) {
    const auto bytes = static_cast<double>(bytes_read(*c.setup->problem));
    std::string lines;
    for (const Standing* s : shown) {
      const Counters* counters = results_.counters(s->entry);
      if (counters == nullptr || plan_.first_trial(s->entry).cache != c.the_case.cache) continue;
      const auto value = [&](const char* key) {
        return counters->count(key) > 0 ? counters->at(key) : kNotMeasured;
      };
      add_line(lines, fmt::format(kCounterColumns, padded(s->variant->name),
                                  figure("{:.0f}", value("kernels")),
                                  figure("{:.2f}x", value("memory_bytes") / bytes),
                                  figure("{:.0f}", value("global_atomics")),
                                  figure("{:.0f}", value("shared_atomics")),
                                  figure("{:.0f}%", 100 * value("occupancy")),
                                  figure("{:.0f}", value("bank_conflicts"))));
    }
    if (lines.empty()) return;
    text_ += "\n";
    add_line(text_, fmt::format(kCounterColumns, padded("counters"), "kernels", "memory / input",
                                "atomics", "shared atomics", "occupancy", "bank conflicts"));
    text_ += lines;
  }

  const RunResults& results_;
  const Plan& plan_;
  std::vector<CaseStandings> cases_;
  bool every_row_;
  bool whole_sweeps_;
  std::size_t name_width_ = kLeastNameWidth;
  int left_out_ = 0;
  std::set<std::string> notes_;
  std::string text_;
  std::string findings_;
  std::set<std::string> shown_in_full_;
};

}  // namespace

std::string ranking_text(const RunResults& results, const GpuState& gpu, bool every_row) {
  return Ranking(results, every_row).text(gpu);
}

}  // namespace dotbench::bench
