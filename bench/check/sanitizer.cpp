#include "check/sanitizer.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <utility>

#include "support/subprocess.hpp"
#include "support/text.hpp"

namespace dotbench::bench {
namespace {

using Names = std::vector<std::string>;

constexpr std::string_view kPrefix = "========= ";

bool has(std::string_view text, std::string_view part) { return text.find(part) != text.npos; }

// The first thing that the sanitizer found, or else how the check itself failed under it. It ends
// with "ERROR SUMMARY: 2 errors" or "RACECHECK SUMMARY: 1 hazard displayed (0 errors, 1 warning)".
// A race within a warp is only a warning, but it counts here.
std::string first_problem(const Finished& run) {
  std::string first;
  std::optional<long> count;
  for (const std::string& line : split(run.output, '\n')) {
    if (line.rfind(kPrefix, 0) != 0) continue;
    const std::string said = line.substr(kPrefix.size());
    if (said.rfind("ERROR SUMMARY: ", 0) == 0 || said.rfind("RACECHECK SUMMARY: ", 0) == 0) {
      count = count.value_or(0) + std::strtol(said.c_str() + said.find(':') + 1, nullptr, 10);
    } else if (first.empty() && said != "COMPUTE-SANITIZER" && !said.empty() && said[0] != ' ') {
      first = said;
    }
  }
  const bool never_started = has(first, "not supported") || has(first, "Failed to initialize") ||
                             has(first, "before first instrumented");
  if (never_started || !count) {
    throw UsageError("--sanitize: compute-sanitizer could not run the check. It said:\n" +
                     run.output);
  }
  if (*count > 0) return first.empty() ? fmt::format("{} errors", *count) : first;
  if (run.status == 0) return "";
  return fmt::format("the check ended with status {} under the sanitizer", run.status);
}

}  // namespace

std::string find_sanitizer() {
  if (const auto found = find_cuda_tool("compute-sanitizer")) return *found;
  throw UsageError(
      "--sanitize needs compute-sanitizer, which is not on PATH. It comes with the CUDA toolkit.");
}

void sanitize(const std::string& sanitizer, Names variants, const CommandFor& command_for,
              const std::function<void(const SanitizerReport&)>& report) {
  for (const char* tool : {"memcheck", "racecheck", "initcheck", "synccheck"}) {
    // A start takes seconds, so variants run together, and apart only once something is found.
    std::vector<Names> groups = {std::exchange(variants, {})};
    while (!groups.empty() && !groups.back().empty()) {
      const Names group = std::move(groups.back());
      groups.pop_back();
      // Failed CUDA calls are left to the check, since libraries make some on purpose.
      Names command = {
          sanitizer, "--tool",        tool, "--report-api-errors", "no", "--show-backtrace",
          "device",  "--print-limit", "5",  "--target-processes",  "all"};
      for (const std::string& word : command_for(group)) command.push_back(word);
      const Finished run = run_program(command);
      const std::string problem = first_problem(run);
      if (problem.empty()) {
        for (const std::string& variant : group) report({variant, tool, "", ""});
        variants.insert(variants.end(), group.begin(), group.end());
      } else if (group.size() == 1) {
        report({group[0], tool, problem, run.output});
      } else {
        const auto middle = group.begin() + static_cast<std::ptrdiff_t>(group.size() / 2);
        groups.emplace_back(middle, group.end());
        groups.emplace_back(group.begin(), middle);
      }
    }
  }
}

}  // namespace dotbench::bench
