#include "commands/benchmark_flags.hpp"

#include <fmt/format.h>
#include <regex.h>

#include <array>
#include <memory>

#include "cases/names.hpp"

namespace dotbench::bench {
namespace {

using Text = const std::string&;

constexpr Index kMostRepeats = 100'000;

// As in Google Benchmark: an extended regular expression, which a leading minus turns round.
std::function<bool(Text)> parse_filter(Text text) {
  if (text.empty() || text == "all") return nullptr;
  const bool negative = text[0] == '-';
  auto compiled = std::make_unique<regex_t>();
  const int error =
      regcomp(compiled.get(), text.c_str() + (negative ? 1 : 0), REG_EXTENDED | REG_NOSUB);
  if (error != 0) {
    std::array<char, 128> why = {};
    regerror(error, compiled.get(), why.data(), why.size());
    throw UsageError(fmt::format("'{}' is not a regular expression: {}.", text, why.data()));
  }
  const std::shared_ptr<regex_t> pattern(compiled.release(), [](regex_t* owned) {
    regfree(owned);
    delete owned;
  });
  return [pattern, negative](Text name) {
    return (regexec(pattern.get(), name.c_str(), 0, nullptr, 0) == 0) != negative;
  };
}

void read_min_time(BenchmarkFlags& flags, Text text) {
  const char unit = text.empty() ? ' ' : text.back();
  const std::string number = unit == 'x' || unit == 's' ? text.substr(0, text.size() - 1) : text;
  if (unit == 'x') {
    flags.samples = static_cast<int>(parse_integer(number, 1, kMostRepeats));
  } else {
    flags.sampling_time = parse_positive(number);
  }
}

void read_context(BenchmarkFlags& flags, Text text) {
  const std::size_t equals = text.find('=');
  if (equals == 0 || equals == std::string::npos) {
    throw UsageError(fmt::format("'{}' is not KEY=VALUE.", text));
  }
  flags.context[text.substr(0, equals)] = text.substr(equals + 1);
}

void require_json(Text text) {
  if (text == "json") return;
  throw UsageError(fmt::format(
      "results are written as json, not '{}'. `dotbench-report render` makes CSV from them.",
      text));
}

}  // namespace

std::vector<Flag> benchmark_flags(BenchmarkFlags& flags) {
  return {
      {"--benchmark_filter", "REGEX", "Only the rows whose name, CASE_ID/VARIANT, matches",
       Takes::one, [&](Text text) { flags.filter = parse_filter(text); }},
      {"--benchmark_list_tests", "", "Print the rows' names, and time nothing", Takes::nothing,
       [&](Text) { flags.list_only = true; }},
      {"--benchmark_repetitions", "N", "Rows for each variant in each round", Takes::one,
       [&](Text text) {
         flags.repetitions = static_cast<int>(parse_integer(text, 1, kMostRepeats));
       }},
      {"--benchmark_min_time", "0.1s|50x", "The wall time, or the samples, that a row gets",
       Takes::one, [&](Text text) { read_min_time(flags, text); }},
      {"--benchmark_out", "FILE", "The same as --out", Takes::one,
       [&](Text text) { flags.out = text; }},
      {"--benchmark_out_format", "json", "The only format of a result file", Takes::one,
       require_json},
      {"--benchmark_format", "console|json", "What goes to standard output", Takes::one,
       [&](Text text) {
         if (text != "console") require_json(text);
         flags.json_on_stdout = text != "console";
       }},
      {"--benchmark_context", "KEY=VALUE,..", "More keys for the result file's context",
       Takes::list, [&](Text text) { read_context(flags, text); }},
      {"--benchmark_enable_random_interleaving", "", "Always so: each round shuffles the variants",
       Takes::nothing, [](Text) {}},
  };
}

}  // namespace dotbench::bench
