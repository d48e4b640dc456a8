// dotbench check: is this variant right, and if not, what is the mistake?
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <fnmatch.h>

#include <algorithm>
#include <cerrno>
#include <list>
#include <memory>

#include "cases/names.hpp"
#include "check/campaign.hpp"
#include "check/report.hpp"
#include "check/sanitizer.hpp"
#include "commands/command.hpp"
#include "commands/selection.hpp"
#include "devices/cpu_device.hpp"
#include "devices/gpu_turn.hpp"
#include "runner/output_file.hpp"
#include "subprocess.hpp"
#include "variants/table.hpp"
#include "variants/user_kernels.hpp"

namespace dotbench::bench {
namespace {

using Words = std::vector<std::string>;

constexpr double kSanitizerSlowdown = 10;

struct Request {
  Selection selection;
  Words kernel_files;
  Words case_files;
  Words only;
  Depth depth = Depth::usual;
  std::optional<double> timeout;
  std::optional<double> budget;
  bool sanitize = false;
  bool in_sanitizer = false;
  std::string out;
};

class CheckRun {
 public:
  explicit CheckRun(const Request& request) : request_(request), selection_(request.selection) {
    if (!selection_.caches.empty() || selection_.launches.size() > 1 ||
        selection_.results_on.size() > 1) {
      throw UsageError(
          "check times nothing: it takes no --cache, and one --launch and --result-on.");
    }
    if (!request.out.empty()) require_writable(request.out);
    if (request.sanitize) sanitizer_ = find_sanitizer();
    choose_checks();
    choose_variants();
  }

  int run() {
    check_on_gpu();
    check_on(DeviceKind::cpu);
    if (request_.sanitize) run_sanitizer();
    const auto any = [&](auto holds) { return std::any_of(rows_.begin(), rows_.end(), holds); };
    fmt::print("{}", describe_outcome(variants_, rows_));
    if (!request_.out.empty()) write_atomically(request_.out, results_json(rows_));
    if (any([](const CheckRow& row) { return row.finding.failed(); })) return kFinding;
    if (request_.in_sanitizer ||
        any([](const CheckRow& row) { return row.finding.status == CheckStatus::pass; })) {
      return kAllWell;
    }
    std::fflush(stdout);
    throw UsageError("nothing was checked, because every case was skipped: " +
                     rows_[0].finding.reason);
  }

 private:
  void choose_checks() {
    if (request_.case_files.empty()) {
      all_checks_ = battery(selection_, request_.in_sanitizer ? Depth::light : request_.depth);
    }
    for (const std::string& file : request_.case_files) {
      for (Check& check : read_case_file(file)) {
        const Problem problem = check.problem(check.lengths[0]);
        if (admits(selection_.ops, problem.op) && admits(selection_.types, problem.type) &&
            admits(selection_.sizes, check.lengths[0])) {
          all_checks_.push_back(std::move(check));
        }
      }
    }
    for (const Check& check : all_checks_) {
      const auto names_it = [&](const std::string& pattern) {
        return pattern == check.name || fnmatch(pattern.c_str(), check.name.c_str(), 0) == 0;
      };
      const Words& only = request_.only;
      if (only.empty() || std::any_of(only.begin(), only.end(), names_it))
        checks_.push_back(&check);
    }
    if (checks_.empty()) {
      throw UsageError("no case is left to check. Widen --only, --op, --type or --size.");
    }
  }

  void choose_variants() {
    table_ = variant_table(load_user_kernels(request_.kernel_files));
    const bool users_only = !request_.kernel_files.empty() && selection_.variants.empty();
    for (const Variant* variant : selected_variants(table_, selection_)) {
      if (variant->role == Role::floor || (users_only && variant->file.empty())) continue;
      variants_.push_back(variant);
    }
    if (variants_.empty() && selection_.device == DeviceKind::gpu && gpu_variants().empty()) {
      open_gpu(0);  // Throws, and says that this build has no CUDA.
    }
    if (variants_.empty()) {
      throw UsageError(
          "no variant is left to check: a floor returns nothing, and --device leaves "
          "out the other device's.");
    }
    if (request_.sanitize && on(DeviceKind::gpu).empty()) {
      throw UsageError("--sanitize runs GPU variants under compute-sanitizer, and none is chosen.");
    }
  }

  std::vector<const Variant*> on(DeviceKind kind) const {
    std::vector<const Variant*> chosen;
    std::copy_if(variants_.begin(), variants_.end(), std::back_inserter(chosen),
                 [&](const Variant* variant) { return variant->device == kind; });
    return chosen;
  }

  void check_on(DeviceKind kind) {
    Campaign campaign{on(kind), checks_, {}, [&] {
                        return kind == DeviceKind::gpu ? open_gpu_in_turn(selection_.gpu)
                                                       : open_cpu();
                      }};
    if (campaign.variants.empty()) return;
    ExamOptions& options = campaign.options;
    options.stage.threads = selection_.threads;
    if (!selection_.launches.empty()) options.stage.launch = selection_.launches[0];
    if (!selection_.results_on.empty()) options.stage.result_on = selection_.results_on[0];
    options.depth = request_.in_sanitizer ? Depth::light : request_.depth;
    options.max_memory = selection_.max_memory;
    options.timeout_seconds = request_.timeout.value_or(options.timeout_seconds);
    if (request_.in_sanitizer) options.timeout_seconds *= kSanitizerSlowdown;
    // Only the built-in GPU variants are slow on purpose.
    const bool brisk =
        kind == DeviceKind::gpu && request_.kernel_files.empty() && request_.depth == Depth::usual;
    options.budget_seconds = request_.budget.value_or(brisk ? 0.1 : options.budget_seconds);
    const auto run = request_.in_sanitizer ? run_campaign_unsupervised : run_campaign;
    run(campaign, [&](const CheckRow& row) { record(row, repeat_command(row)); });
  }

  // Without a GPU, its variants are skipped unless the user asked for them by name.
  void check_on_gpu() {
    try {
      check_on(DeviceKind::gpu);
    } catch (const NoUsableGpu& error) {
      const bool asked = selection_.device || !selection_.variants.empty() || request_.sanitize;
      if (asked || !rows_.empty() || on(DeviceKind::cpu).empty()) throw;
      Finding finding;
      finding.status = CheckStatus::skipped;
      finding.reason = error.what();
      for (const Variant* variant : on(DeviceKind::gpu)) {
        for (const Check* check : checks_) rows_.push_back({variant, check, finding});
      }
    }
  }

  void record(const CheckRow& row, const Words& repeat) {
    rows_.push_back(row);
    if (!row.finding.failed()) return;
    std::string command;
    for (const std::string& word : repeat)
      command += (command.empty() ? "" : " ") + shell_quoted(word);
    fmt::print("{}\n", describe_failure(row, command));
    std::fflush(stdout);
  }

  // The command that checks these variants as this run does, without its choice of cases.
  Words command_for(const std::string& program, const Words& names) const {
    Words words = {program, "check", "--variant", fmt::format("{}", fmt::join(names, ","))};
    const auto add = [&](const char* flag, const auto& value) {
      words.insert(words.end(), {flag, fmt::format("{}", value)});
    };
    for (const std::string& file : request_.kernel_files) {
      const auto is_in_file = [&](const std::string& name) {
        return find_variant(table_, name).file == file;
      };
      if (std::any_of(names.begin(), names.end(), is_in_file)) add("--kernel", file);
    }
    for (const std::string& file : request_.case_files) add("--cases", file);
    if (!selection_.gpu.empty()) add("--device", selection_.gpu);
    if (find_variant(table_, names[0]).device == DeviceKind::cpu)
      add("--threads", selection_.threads);
    if (selection_.seed != Selection{}.seed) add("--seed", selection_.seed);
    for (const Index stride : selection_.strides) add("--stride", stride);
    for (const Data data : selection_.data) add("--data", name_of(data));
    for (const LaunchShape launch : selection_.launches) add("--launch", name_of(launch));
    for (const ResultOn where : selection_.results_on) add("--result-on", name_of(where));
    if (selection_.max_memory) add("--max-memory", *selection_.max_memory);
    if (request_.timeout) add("--timeout", *request_.timeout);
    if (request_.depth == Depth::thorough) words.emplace_back("--thorough");
    return words;
  }

  Words repeat_command(const CheckRow& row) const {
    if (!row.finding.failed()) return {};
    Words words = command_for(program_invocation_name, {row.variant->name});
    words.insert(words.end(), {"--only", row.check->name});
    if (!row.check->expected)
      words.insert(words.end(), {"--size", std::to_string(row.finding.length)});
    return words;
  }

  // With this run's choice of cases, and one more switch.
  Words whole_command(const std::string& program, const Words& names, const char* last) const {
    Words words = command_for(program, names);
    for (const Op op : selection_.ops) words.insert(words.end(), {"--op", name_of(op)});
    for (const Type type : selection_.types) words.insert(words.end(), {"--type", name_of(type)});
    for (const Index n : selection_.sizes) words.insert(words.end(), {"--size", std::to_string(n)});
    for (const std::string& pattern : request_.only) words.insert(words.end(), {"--only", pattern});
    words.emplace_back(last);
    return words;
  }

  void run_sanitizer() {
    Words names;
    for (const Variant* variant : on(DeviceKind::gpu)) {
      const auto hung = [&](const CheckRow& row) {
        return row.variant == variant && row.finding.status == CheckStatus::timeout;
      };
      if (std::none_of(rows_.begin(), rows_.end(), hung)) names.push_back(variant->name);
    }
    const auto child = [&](const Words& group) {
      return whole_command(this_program(), group, "--in-sanitizer");
    };
    sanitize(sanitizer_, names, child, [&](const SanitizerReport& report) {
      Check& check = sanitizer_checks_.emplace_back();
      check.name = "sanitizer/" + report.tool;
      CheckRow row{&find_variant(table_, report.variant), &check, {}};
      row.finding.status = report.problem.empty() ? CheckStatus::pass : CheckStatus::wrong;
      row.finding.reason = report.problem;
      fmt::print("{}", report.output);
      record(row, whole_command(program_invocation_name, {report.variant}, "--sanitize"));
    });
  }

  const Request& request_;
  const Selection& selection_;
  std::string sanitizer_;
  std::vector<Variant> table_;
  std::vector<const Variant*> variants_;
  std::vector<Check> all_checks_;
  std::vector<const Check*> checks_;
  std::list<Check> sanitizer_checks_;
  std::vector<CheckRow> rows_;
};

}  // namespace

Command check_command() {
  const auto owner = std::make_shared<Request>();
  Request& request = *owner;
  Command command{"check", "Tests variants on edge cases, and names the likely mistake.",
                  selection_flags(request.selection), [owner] { return CheckRun(*owner).run(); }};
  const auto append_to = [](Words& list) {
    return [&list](const std::string& word) { list.push_back(word); };
  };
  const auto seconds = [](std::optional<double>& value) {
    return [&value](const std::string& text) { value = parse_positive(text); };
  };
  command.add({
      {"--kernel", "FILE",
       "Your own kernels, in a .cu or .cpp file. Only they are checked, unless --variant is given.",
       Takes::repeated, append_to(request.kernel_files)},
      {"--cases", "FILE", "Run the cases of this JSON file instead of the battery.",
       Takes::repeated, append_to(request.case_files)},
      {"--only", "PATTERN", "Only the cases with this name, in which * stands for any text.",
       Takes::repeated, append_to(request.only)},
      {"--thorough", "", "Every length to 2,100, every misalignment and more repeats.",
       Takes::nothing, [&request](const std::string&) { request.depth = Depth::thorough; }},
      {"--sanitize", "", "Also run the GPU variants under compute-sanitizer's four tools.",
       Takes::nothing, [&request](const std::string&) { request.sanitize = true; }},
      {"--in-sanitizer", "",
       "What --sanitize starts: few cases, in one process, with no guard zones.", Takes::nothing,
       [&request](const std::string&) { request.in_sanitizer = true; }},
      {"--timeout", "S",
       "Seconds before a kernel counts as hung (default 20, more on long vectors).", Takes::one,
       seconds(request.timeout)},
      {"--budget", "S", "Skip a long vector that would take a variant more seconds than this.",
       Takes::one, seconds(request.budget)},
      {"--out", "FILE", "Write every result to this JSON file.", Takes::one,
       [&request](const std::string& path) { request.out = path; }},
  });
  return command;
}

}  // namespace dotbench::bench
