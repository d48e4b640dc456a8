#include "runner/run.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <memory>

#include "cases/choose_cases.hpp"
#include "cases/names.hpp"
#include "commands/benchmark_flags.hpp"
#include "commands/input_flags.hpp"
#include "commands/selection.hpp"
#include "devices/cpu_device.hpp"
#include "devices/gpu_turn.hpp"
#include "runner/ranking.hpp"
#include "variants/table.hpp"
#include "variants/user_kernels.hpp"

namespace dotbench::bench {
namespace {

using Text = const std::string&;

constexpr Index kMostRounds = 10'000;
// In seconds: for the variants that comparisons rest on, and for a call that the user spelled out.
constexpr double kLeadingBudget = 2;
constexpr double kNamedBudget = 60;
// The CPU's loops are all that there is to see without a GPU.
constexpr double kLeastCpuOnlyBudget = 0.1;

struct RunFlags {
  CaseChoice choice;
  BenchmarkFlags benchmark;
  std::vector<std::string> kernel_files;
  std::optional<int> rounds;
  std::optional<double> budget;
  double timeout = Settings{}.timeout;
  std::optional<std::string> out;
  bool every_row = false;
  std::string command;
};

std::vector<Flag> own_flags(RunFlags& flags) {
  CaseChoice& choice = flags.choice;
  return {
      {"--suite", "NAME", "quick, default, classic, accuracy, ops, full or gate", Takes::one,
       [&](Text text) { choice.suite = &find_suite(text); }},
      {"--kernel", "FILE", "Your own kernels, in a .cu or .cpp file; it may be repeated",
       Takes::repeated, [&](Text text) { flags.kernel_files.push_back(text); }},
      {"--rounds", "N", "How many processes time every row (default: the suite's)", Takes::one,
       [&](Text text) { flags.rounds = static_cast<int>(parse_integer(text, 1, kMostRounds)); }},
      {"--budget", "SECONDS", "Skip a variant where one call would take longer", Takes::one,
       [&](Text text) { flags.budget = parse_positive(text); }},
      {"--timeout", "SECONDS", "How long past its forecast a call counts as hung (default: 10)",
       Takes::one, [&](Text text) { flags.timeout = parse_positive(text); }},
      {"--out", "FILE", "Save the results as JSON", Takes::one,
       [&](Text text) { flags.out = text; }},
      {"--all-rows", "", "Show every variant in the table of a long run", Takes::nothing,
       [&](Text) { flags.every_row = true; }},
      list_flag("--batch", "N,..", "The rows of a batched dot", choice.batches, parse_size),
      list_flag("--condition", "C,..", "Of ill_conditioned data (default: 1e8)", choice.conditions,
                parse_positive),
      list_flag("--index-order", "ascending|random", "Of a gather's generated indices",
                choice.index_orders, parse_index_order),
  };
}

bool on_gpu(const Candidate& candidate) { return candidate.variant->device == DeviceKind::gpu; }

class RunCommand {
 public:
  explicit RunCommand(const RunFlags& flags)
      : flags_(flags),
        selection_(flags.choice.selection),
        suite_(flags.choice.suite != nullptr ? *flags.choice.suite : find_suite("default")) {
    if (flags.out) files_.emplace_back(*flags.out);
    if (flags.benchmark.out && flags.benchmark.out != flags.out) {
      files_.emplace_back(*flags.benchmark.out);
    }
    cases_ = choose_cases(flags.choice);
    choose_candidates();
  }

  // The first worker finds out whether there is a GPU, which spares CUDA a second start.
  int run() {
    try {
      const bool any_on_gpu = std::any_of(candidates_.begin(), candidates_.end(), on_gpu);
      // A build without CUDA only says so here, and a listing starts no worker.
      if (wants_gpu() && (!any_on_gpu || flags_.benchmark.list_only)) list_gpus();
      return run_candidates();
    } catch (const NoUsableGpu& error) {
      if (has_timed_) throw;
      fall_back_to_cpu(error.what());
    }
    return run_candidates();
  }

 private:
  bool wants_gpu() const {
    return selection_.device ? selection_.device == DeviceKind::gpu : selection_.variants.empty();
  }

  bool sizes_chosen() const {
    return !selection_.sizes.empty() || describes_own_cases(flags_.choice);
  }

  // The user's kernels run whatever --variant says, unless it chooses among them.
  void choose_candidates() {
    const std::vector<Variant> users = load_user_kernels(flags_.kernel_files);
    table_ = variant_table(users);
    Selection selection = selection_;
    std::vector<std::string> named = selection.variants;
    const auto is_named = [&](const Variant& variant) {
      return std::count(named.begin(), named.end(), variant.name) > 0;
    };
    if (std::none_of(users.begin(), users.end(), is_named)) {
      for (const Variant& user : users) named.push_back(user.name);
    }
    selection.variants = named;
    selected_variants(table_, selection);  // Each must exist, and suit --device.
    if (selection_.variants.empty()) selection.variants.clear();
    for (const Variant* variant : selected_variants(table_, selection)) {
      if (suite_.leading_only && !leads(*variant) && !is_named(*variant)) continue;
      candidates_.push_back({variant, is_named(*variant)});
    }
  }

  void fall_back_to_cpu(const std::string& why) {
    const auto needs_gpu = [](const Candidate& c) { return c.named && on_gpu(c); };
    const auto needy = std::find_if(candidates_.begin(), candidates_.end(), needs_gpu);
    if (needy != candidates_.end() || selection_.device) {
      throw UsageError(fmt::format("{} needs a usable GPU: {}.",
                                   selection_.device ? "--device" : needy->variant->name, why));
    }
    drop_gpu_candidates();
    gpu_unavailable_ = fmt::format("The GPU variants did not run: {}.", why);
  }

  Settings settings() const {
    Settings settings;
    settings.rounds = flags_.rounds.value_or(suite_.rounds);
    settings.repetitions = flags_.benchmark.repetitions;
    const bool spelled_out = !selection_.variants.empty() && sizes_chosen();
    const bool cpu_only = std::none_of(candidates_.begin(), candidates_.end(), on_gpu);
    const double usual = std::max(suite_.budget, cpu_only ? kLeastCpuOnlyBudget : 0);
    settings.budget = flags_.budget.value_or(spelled_out ? kNamedBudget : usual);
    settings.leading_budget = flags_.budget.value_or(std::max(settings.budget, kLeadingBudget));
    settings.timeout = flags_.timeout;
    settings.samples = flags_.benchmark.samples;
    settings.sampling_time = flags_.benchmark.sampling_time;
    settings.studies_repeats = suite_.studies_repeats;
    settings.open_device = [gpu = selection_.gpu](DeviceKind kind) {
      return kind == DeviceKind::gpu ? open_gpu_in_turn(gpu) : open_cpu();
    };
    return settings;
  }

  // A filter may leave the GPU nothing, and then the CPU takes the cases that it has alone.
  Plan plan() {
    const PlanLimits limits{selection_.threads, selection_.max_memory, flags_.benchmark.filter,
                            !sizes_chosen() && !selection_.max_memory};
    Plan plan = make_plan(cases_, candidates_, limits);
    if (!plan.setups.empty() && plan.setups.front().device == DeviceKind::gpu) return plan;
    return drop_gpu_candidates() ? make_plan(cases_, candidates_, limits) : plan;
  }

  bool drop_gpu_candidates() {
    const std::size_t before = candidates_.size();
    candidates_.erase(std::remove_if(candidates_.begin(), candidates_.end(), on_gpu),
                      candidates_.end());
    return candidates_.size() < before;
  }

  int run_candidates() {
    Plan planned = plan();
    const Settings settings = this->settings();
    const RunDescription description{describes_own_cases(flags_.choice) ? "custom" : suite_.name,
                                     flags_.command,
                                     selection_.seed,
                                     settings.rounds,
                                     settings.repetitions,
                                     selection_.threads,
                                     gpu_unavailable_,
                                     flags_.benchmark.context};
    Run run(std::move(planned), settings, description, files_);
    if (flags_.benchmark.list_only) {
      const Plan& plan = run.ledger().plan();
      for (const Trial trial : plan.trials()) fmt::print("{}\n", plan.name_of(trial));
      return kAllWell;
    }
    try {
      run.carry_out();
    } catch (const NoUsableGpu&) {
      has_timed_ = !run.ledger().timings().empty();
      throw;
    }
    print_results(run);
    return run.ledger().has_findings() ? kFinding : kAllWell;
  }

  void print_results(Run& run) const {
    if (flags_.benchmark.json_on_stdout) return fmt::print("{}", run.json(false));
    fmt::print("{}\n", ranking_text(run.ledger(), flags_.every_row));
    if (!gpu_unavailable_.empty()) fmt::print("{}\n", gpu_unavailable_);
    for (const ResultFile& file : files_) fmt::print("The results are in {}.\n", file.saved_at());
    if (files_.empty()) fmt::print("Nothing was saved. --out FILE keeps the results.\n");
  }

  const RunFlags& flags_;
  const Selection& selection_;
  const Suite& suite_;
  std::vector<ResultFile> files_;
  std::vector<Case> cases_;
  std::vector<Variant> table_;
  std::vector<Candidate> candidates_;
  std::string gpu_unavailable_;
  bool has_timed_ = false;
};

}  // namespace

Command run_command(const std::vector<std::string>& arguments) {
  const auto flags = std::make_shared<RunFlags>();
  flags->command = "dotbench";
  for (const std::string& argument : arguments) flags->command += " " + shell_quoted(argument);
  Command command{"run", "Judge the variants, time them and rank them", own_flags(*flags),
                  [flags] { return RunCommand(*flags).run(); }};
  command.add(selection_flags(flags->choice.selection));
  command.add(input_flags(flags->choice.input));
  command.add(benchmark_flags(flags->benchmark));
  return command;
}

}  // namespace dotbench::bench
