#include "check/report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "check/coverage.hpp"
#include "model/values_json.hpp"
#include "support/output.hpp"

namespace dotbench::bench {
namespace {

struct Tally {
  std::size_t passed = 0;
  std::size_t skipped = 0;
  std::size_t failed = 0;
  std::vector<const CheckRow*> rows;
  const CheckRow* first_failure = nullptr;
  const Finding* telling_skip = nullptr;
  std::vector<const CheckRow*> incomplete;

  void add(const CheckRow& row) {
    const Verdict& verdict = row.finding.verdict;
    rows.push_back(&row);
    if (verdict.passed()) ++passed;
    if (verdict.status() == Status::skipped &&
        (skipped++ == 0 || row.finding.is_claimed > telling_skip->is_claimed))
      telling_skip = &row.finding;
    if (verdict.failed() && failed++ == 0) first_failure = &row;
    if (!row.finding.left_out.empty()) incomplete.push_back(&row);
  }

  Words verdict(const Variant& variant) const {
    if (first_failure != nullptr) {
      return {fmt::format("{:<8} {}{}", name_of(first_failure->finding.verdict.status()),
                          printable(first_failure->check->name),
                          failed > 1 ? fmt::format(" and {} more", failed - 1) : "")};
    }
    if (passed == 0)
      return {"skipped  " + (telling_skip != nullptr ? telling_skip->verdict.reason() : "")};
    return describe_coverage(variant, rows);
  }
};

}  // namespace

std::string describe_failure(const CheckRow& row, const Words& repeat_command) {
  const Finding& finding = row.finding;
  const Check& check = *row.check;
  std::string text = fmt::format("{}: {} on {}{}\n", row.variant->name,
                                 name_of(finding.verdict.status()), printable(check.name),
                                 check.problem ? fmt::format(" at n = {}", finding.length) : "");
  const auto line = [&](const char* label, const std::string& words) {
    if (words.empty()) return;
    for (const std::string& part : split(words, '\n'))
      text += fmt::format("  {:<13} {}\n", std::exchange(label, ""), printable(part));
  };
  if (!finding.verdict.exact.empty()) {
    const Problem problem = check.problem(finding.length);
    line("expected", format_values(finding.verdict.exact, problem.op, problem.type));
    if (!finding.verdict.value.empty())
      line("returned", format_values(finding.verdict.value, problem.op, problem.type));
  }
  line("what happened", finding.verdict.reason());
  line("likely cause", finding.cause);
  line("repeat with", shell_command(repeat_command));
  return text + "\n";
}

std::string describe_outcome(const Variants& variants, const std::vector<CheckRow>& rows) {
  std::size_t width = 0;
  for (const Variant* variant : variants) width = std::max(width, label_of(*variant).size());
  std::string text;
  for (const Variant* variant : variants) {
    Tally tally;
    for (const CheckRow& row : rows) {
      if (row.variant == variant) tally.add(row);
    }
    std::string label = label_of(*variant);
    for (const std::string& line : tally.verdict(*variant))
      text += fmt::format("{:<{}}  {}\n", std::exchange(label, ""), width, line);
    for (const CheckRow* row : tally.incomplete) {
      text += fmt::format("{:<{}}  left out of {}: {}\n", "", width, printable(row->check->name),
                          row->finding.left_out);
    }
  }
  return text;
}

std::string why_all_were_skipped(const std::vector<CheckRow>& rows) {
  Tally tally;
  for (const CheckRow& row : rows) tally.add(row);
  return tally.telling_skip != nullptr ? tally.telling_skip->verdict.reason() : "";
}

std::string results_json(const std::vector<CheckRow>& rows) {
  std::string text = "{\"results\": [";
  for (const CheckRow& row : rows) {
    const Finding& finding = row.finding;
    // The sanitizer's rows have no problem of their own, and no values.
    const Op op =
        finding.verdict.value.empty() ? kDefaultOp : row.check->problem(finding.length).op;
    OrderedJson object = {
        {"case", row.check->name},
        {"variant", row.variant->name},
        {"status", name_of(finding.verdict.status())},
        {"value", values_json(finding.verdict.value, op)},
        {"reason", finding.left_out.empty() ? finding.verdict.reason() : finding.left_out}};
    if (finding.ignores_stream) object["ignores_stream"] = true;
    if (finding.waits_for_gpu) object["host_clock"] = true;
    if (!finding.verdict.path.empty()) object["path"] = finding.verdict.path;
    if (finding.verdict.failed()) {
      object["n"] = finding.length;
      object["expected"] = values_json(finding.verdict.exact, op);
      object["cause"] = finding.cause;
    }
    text += &row == rows.data() ? "\n" : ",\n";
    text += json_text(object);
  }
  return text + "\n]}\n";
}

}  // namespace dotbench::bench
