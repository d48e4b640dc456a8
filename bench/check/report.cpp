#include "check/report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "cases/operation.hpp"

namespace dotbench::bench {
namespace {

const char* name_of(CheckStatus status) {
  constexpr std::array kNames = {"pass", "skipped", "wrong", "crashed", "timeout"};
  return kNames.at(static_cast<std::size_t>(status));
}

// A case file's text must not steer the terminal.
std::string printable(std::string text) {
  std::replace_if(
      text.begin(), text.end(), [](unsigned char c) { return c < ' ' || c == 0x7f; }, '?');
  return text;
}

std::string counted(std::size_t count, const char* noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

struct Tally {
  std::size_t passed = 0;
  std::size_t skipped = 0;
  std::size_t failed = 0;
  std::size_t calls = 0;
  const CheckRow* first_failure = nullptr;
  std::string first_skip;
  std::vector<const CheckRow*> incomplete;

  void add(const CheckRow& row) {
    const Finding& finding = row.finding;
    calls += finding.calls;
    if (finding.status == CheckStatus::pass) ++passed;
    if (finding.status == CheckStatus::skipped && skipped++ == 0) first_skip = finding.reason;
    if (finding.failed() && failed++ == 0) first_failure = &row;
    if (finding.incomplete) incomplete.push_back(&row);
  }

  std::string verdict() const {
    if (first_failure != nullptr) {
      return fmt::format("{:<8} {}{}", name_of(first_failure->finding.status),
                         printable(first_failure->check->name),
                         failed > 1 ? fmt::format(" and {} more", failed - 1) : "");
    }
    if (passed == 0) return "skipped  " + first_skip;
    return fmt::format("pass     {} in {}{}", counted(passed, "case"), counted(calls, "call"),
                       skipped > 0 ? fmt::format(", {} skipped", skipped) : "");
  }
};

// Nothing for the sanitizer's rows, which have no problem of their own.
nlohmann::json json_values(const Values& values, const CheckRow& row) {
  auto list = nlohmann::json::array();
  if (values.empty()) return list;
  const bool indices = operation(row.check->problem(row.finding.length).op).gives_index();
  for (const double value : values) {
    list.push_back(indices ? nlohmann::json(static_cast<Index>(value))
                           : nlohmann::json(hex_float(value)));
  }
  return list;
}

}  // namespace

std::string describe_failure(const CheckRow& row, const std::string& repeat_command) {
  const Finding& finding = row.finding;
  const Check& check = *row.check;
  std::string text = fmt::format("{}: {} on {}{}\n", row.variant->name, name_of(finding.status),
                                 printable(check.name),
                                 check.problem ? fmt::format(" at n = {}", finding.length) : "");
  const auto line = [&](const char* label, const std::string& words) {
    if (!words.empty()) text += fmt::format("  {:<13} {}\n", label, printable(words));
  };
  if (!finding.expected.empty()) {
    const Problem problem = check.problem(finding.length);
    line("expected", format_values(finding.expected, problem.op, problem.type));
    if (!finding.value.empty())
      line("returned", format_values(finding.value, problem.op, problem.type));
  }
  line("what happened", finding.reason);
  line("likely cause", finding.cause);
  line("repeat with", repeat_command);
  return text;
}

std::string describe_outcome(const std::vector<const Variant*>& variants,
                             const std::vector<CheckRow>& rows) {
  std::size_t width = 0;
  for (const Variant* variant : variants) width = std::max(width, variant->name.size());
  std::string text;
  for (const Variant* variant : variants) {
    Tally tally;
    for (const CheckRow& row : rows) {
      if (row.variant == variant) tally.add(row);
    }
    text += fmt::format("{:<{}}  {}\n", variant->name, width, tally.verdict());
    for (const CheckRow* row : tally.incomplete) {
      text += fmt::format("{:<{}}  left out of {}: {}\n", "", width, printable(row->check->name),
                          row->finding.reason);
    }
  }
  return text;
}

std::string results_json(const std::vector<CheckRow>& rows) {
  std::string text = "{\"results\": [";
  for (const CheckRow& row : rows) {
    const Finding& finding = row.finding;
    nlohmann::json object = {{"case", row.check->name},
                             {"variant", row.variant->name},
                             {"status", name_of(finding.status)},
                             {"value", json_values(finding.value, row)},
                             {"reason", finding.reason}};
    if (!finding.path.empty()) object["path"] = finding.path;
    if (finding.failed()) {
      object["n"] = finding.length;
      object["expected"] = json_values(finding.expected, row);
      object["cause"] = finding.cause;
    }
    text += &row == rows.data() ? "\n" : ",\n";
    text += object.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  }
  return text + "\n]}\n";
}

}  // namespace dotbench::bench
