#include "run/summary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <tuple>

#include "support/measuring.hpp"

namespace dotbench::bench {
namespace {

// With the headings and the run's last lines, these fill a screen of 24.
constexpr std::size_t kMostLengths = 6;
constexpr std::size_t kMostVariants = 6;
constexpr std::size_t kLeastLengths = 3;

using Cases = std::vector<const CaseStandings*>;

const Standing* winner_of(const CaseStandings& c) {
  const auto found =
      std::find_if(c.timed.begin(), c.timed.end(), [](const Standing& s) { return s.rank == 1; });
  return found != c.timed.end() ? &*found : nullptr;
}

Index length_of(const CaseStandings* c) { return size_of(*c->setup->problem); }

// The most cases that differ only in their length. Of two such sets, the earlier.
Cases longest_family(const Cases& cases) {
  std::map<std::string, Cases> families;
  for (const CaseStandings* c : cases) families[family_id(c->the_case)].push_back(c);
  Cases longest;
  for (const CaseStandings* c : cases) {
    const Cases& family = families[family_id(c->the_case)];
    if (family.size() > longest.size()) longest = family;
  }
  std::sort(longest.begin(), longest.end(),
            [](const auto* a, const auto* b) { return length_of(a) < length_of(b); });
  return longest;
}

std::string fastest_by_length(const Cases& cases) {
  constexpr const char* kColumns = "{:>10}  {:<19} {:>10} {:>8} {:>8}  {}\n";
  const Cases family = longest_family(cases);
  if (family.size() < kLeastLengths) return {};
  std::string text =
      fmt::format("\n{}\n", family_id(family[0]->the_case)) +
      fmt::format(kColumns, "n", "fastest", "time (us)",
                  fmt::format("of {}", operation(family[0]->the_case.op).floor), "vs peer", "peer");
  const std::size_t shown = std::min(family.size(), kMostLengths);
  for (std::size_t i = 0; i < shown; ++i) {
    const CaseStandings& c = *family[i * (family.size() - 1) / (shown - 1)];
    const Standing& winner = *winner_of(c);
    text += fmt::format(
        kColumns, format_size(length_of(&c)), winner.variant->name,
        figure("{:.2f}", winner.microseconds), figure("{:.0f}%", 100 * winner.against_floor),
        figure("{:.2f}x", winner.against_peer), c.peer != nullptr ? c.peer->name : "-");
  }
  return text;
}

// Of a variant, or of a sweep's fastest in each case.
struct Record {
  std::string name;
  bool users = false;
  bool featured = false;
  int cases = 0;
  int wins = 0;
  std::vector<double> against_peer = {};
  std::vector<double> ulps = {};
};

// The user's kernels come first, then the featured ones, and then those that win most.
std::vector<Record> records_of(const Cases& cases) {
  std::map<std::string, Record> by_name;
  for (const CaseStandings* c : cases) {
    std::set<std::string> seen;
    for (const Standing& s : c->timed) {
      const Variant& variant = *s.variant;
      const std::string& name = variant.swept_kernel.empty() ? variant.name : variant.swept_kernel;
      if (s.rank == 0 || !seen.insert(name).second) continue;
      Record& record = by_name.try_emplace(name, Record{name, variant.is_users(), variant.featured})
                           .first->second;
      ++record.cases;
      record.wins += s.rank == 1 ? 1 : 0;
      if (!std::isnan(s.against_peer)) record.against_peer.push_back(s.against_peer);
      if (const double ulps = s.judged->verdict.errors.ulps; !std::isnan(ulps)) {
        record.ulps.push_back(ulps);
      }
    }
  }
  std::vector<Record> records;
  for (const auto& [name, record] : by_name) {
    if (record.users || record.featured || record.wins > 0) records.push_back(record);
  }
  std::stable_sort(records.begin(), records.end(), [](const Record& a, const Record& b) {
    return std::tie(a.users, a.featured, a.wins) > std::tie(b.users, b.featured, b.wins);
  });
  records.resize(std::min(records.size(), kMostVariants));
  return records;
}

std::string records_text(const Cases& cases) {
  constexpr const char* kColumns = "{:<19} {:>11} {:>16} {:>8} {:>8} {:>12}\n";
  std::string text = "\n" + fmt::format(kColumns, "all cases", "fastest in", "vs peer: worst",
                                        "median", "best", "median ulps");
  for (Record& record : records_of(cases)) {
    std::vector<double>& ratios = record.against_peer;
    if (ratios.empty()) ratios = {kNotMeasured};
    if (record.ulps.empty()) record.ulps = {kNotMeasured};
    std::sort(ratios.begin(), ratios.end());
    text += fmt::format(kColumns, record.name, fmt::format("{} of {}", record.wins, record.cases),
                        figure("{:.2f}x", ratios.front()), figure("{:.2f}x", median(ratios)),
                        figure("{:.2f}x", ratios.back()), figure("{:.3g}", median(record.ulps)));
  }
  return text;
}

std::string verdicts_text(const RunResults& results, const std::vector<CaseStandings>& cases) {
  std::size_t passed = 0;
  std::size_t skipped = 0;
  std::size_t failed = 0;
  for (const CaseStandings& c : cases) {
    passed += c.timed.size();
    for (const std::size_t entry : c.untimed)
      ++(results.excluded(entry)->failed() ? failed : skipped);
  }
  return fmt::format("Of all rows, {} were timed, {} skipped and {} failed{}.\n", passed, skipped,
                     failed, failed > 0 ? " (listed above)" : "");
}

}  // namespace

std::string summary_text(const RunResults& results, const std::vector<CaseStandings>& cases) {
  Cases ranked;
  for (const CaseStandings& c : cases) {
    // The GPU's cases come first, and the CPU's count only where there are none.
    const bool on_main_device = ranked.empty() || c.setup->device == ranked[0]->setup->device;
    if (on_main_device && winner_of(c) != nullptr) ranked.push_back(&c);
  }
  if (ranked.empty()) return {};
  return fmt::format("\nSummary of {} on the {}\n",
                     ranked.size() == 1 ? "1 case" : fmt::format("{} cases", ranked.size()),
                     device_label(*ranked[0]->setup)) +
         fastest_by_length(ranked) + records_text(ranked) + "\n" + verdicts_text(results, cases);
}

}  // namespace dotbench::bench
