#include "commands/explain_trials.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cstring>

#include "cases/operation.hpp"
#include "devices/cpu_device.hpp"
#include "devices/gpu_turn.hpp"
#include "runner/supervisor.hpp"
#include "variants/table.hpp"

namespace dotbench::bench {
namespace {

// Starting a library or loading its kernels is not held against the budget.
constexpr double kStartUpSeconds = 60;

// A worker's message is this, followed by the result's numbers or by a text.
struct Message {
  enum class Kind : std::uint8_t { value, skipped, gpu_name };
  Kind kind;
  std::size_t row;
  Promise promise;
};

void send(const Channel& channel, const Message& message, const void* body, std::size_t bytes) {
  std::string text(reinterpret_cast<const char*>(&message), sizeof message);
  channel.send(text.append(static_cast<const char*>(body), bytes));
}

void send_text(const Channel& channel, Message::Kind kind, std::size_t row,
               const std::string& text) {
  send(channel, {kind, row, {}}, text.data(), text.size());
}

void receive(const std::string& text, Trials& trials) {
  Message message;
  std::memcpy(&message, text.data(), sizeof message);
  const std::string body = text.substr(sizeof message);
  VariantTrial& trial = trials.rows[message.row];
  if (message.kind == Message::Kind::gpu_name) {
    trials.gpu = body;
  } else if (message.kind == Message::Kind::skipped) {
    trial.status = "skipped";
    trial.reason = body;
  } else {
    trial.promise = message.promise;
    trial.value =
        decode(body.data(), Scalar::f64, static_cast<Index>(body.size() / sizeof(double)));
  }
}

bool is_waiting(const VariantTrial& trial, DeviceKind kind) {
  return trial.variant->device == kind && trial.status.empty() && !trial.value;
}

// The CPU reads the operands where they lie, so that a large file is in memory only once.
class Bench {
 public:
  Bench(Device& device, const Problem& problem, const StageOptions& options)
      : problem_(problem),
        in_place_(device.kind() == DeviceKind::cpu),
        stage_(device, in_place_ ? without_operands(problem) : problem, options),
        call_(stage_.call()) {
    if (in_place_) {
      call_.x.data = first_element(problem.x);
      call_.y.data = first_element(problem.y);
    } else {
      stage_.load(problem);
    }
  }

  // Runs ever longer leading parts, until one shows how long the whole would take.
  std::optional<double> overrun_seconds(const Variant& variant, double budget) {
    const Index terms = extent_of(problem_).terms();
    for (Index most = 1024; most * 4 <= terms; most *= 4) {
      const Problem part = shortened(problem_, most);
      const Index part_terms = extent_of(part).terms();
      Call call = call_;
      call.x.layout = part.x.layout;
      call.y.layout = part.y.layout;
      if (part_terms > most || refusal_of(variant, call)) continue;
      const Kernel kernel = variant.prepare(call, stage_.device());
      const double seconds = std::min(time(kernel), time(kernel));
      // A shorter time than this is mostly a fixed cost, and foretells nothing.
      if (seconds < budget / 100) continue;
      const double whole = seconds * static_cast<double>(terms) / static_cast<double>(part_terms);
      if (whole > budget) return whole;
    }
    return std::nullopt;
  }

  std::pair<Promise, Values> run(const Variant& variant) {
    const Kernel kernel = variant.prepare(call_, stage_.device());
    return {kernel.promise, stage_.run(kernel).value};
  }

 private:
  static Problem without_operands(Problem problem) {
    problem.x.capacity = problem.x.offset = problem.y.capacity = problem.y.offset = 0;
    return problem;
  }

  const void* first_element(const Array& array) const {
    if (array.layout.size() == 0) return array.data.get();
    return static_cast<const char*>(array.data.get()) + array.offset * size_of(problem_.type);
  }

  double time(const Kernel& kernel) {
    const auto start = std::chrono::steady_clock::now();
    kernel.run();
    stage_.device().synchronize();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }

  const Problem& problem_;
  bool in_place_;
  Stage stage_;
  Call call_;
};

struct Plan {
  const Problem& problem;
  const Selection& selection;
  StageOptions options;
  double budget;
};

void work(const Plan& plan, DeviceKind kind, const Trials& trials, const Channel& channel) {
  const bool on_gpu = kind == DeviceKind::gpu;
  const std::unique_ptr<Device> device = on_gpu ? open_gpu_in_turn(plan.selection.gpu) : open_cpu();
  if (on_gpu) {
    send_text(channel, Message::Kind::gpu_name, 0,
              std::get<std::string>(device->describe()["device"]));
  }
  std::optional<Bench> bench;
  for (std::size_t row = 0; row < trials.rows.size(); ++row) {
    if (!is_waiting(trials.rows[row], kind)) continue;
    const Variant& variant = *trials.rows[row].variant;
    channel.begin(row, kStartUpSeconds + 4 * plan.budget);
    try {
      if (!bench) bench.emplace(*device, plan.problem, plan.options);
      if (const auto seconds = bench->overrun_seconds(variant, plan.budget)) {
        send_text(channel, Message::Kind::skipped, row,
                  fmt::format("it would take about {:.3g} s, and --budget is {} s", *seconds,
                              plan.budget));
      } else {
        const auto [promise, value] = bench->run(variant);
        send(channel, {Message::Kind::value, row, promise}, value.data(),
             value.size() * sizeof(double));
      }
    } catch (const OutOfMemory& error) {
      send_text(channel, Message::Kind::skipped, row, error.what());
    }
    channel.end();
  }
}

void run_on(DeviceKind kind, const Plan& plan, Trials& trials) {
  const auto waits = [kind](const VariantTrial& trial) { return is_waiting(trial, kind); };
  if (std::none_of(trials.rows.begin(), trials.rows.end(), waits)) return;
  Job job;
  job.work = [&](const Channel& channel) { work(plan, kind, trials, channel); };
  job.receive = [&](const std::string& text) { receive(text, trials); };
  job.failed = [&](const Failure& failure) {
    VariantTrial& trial = trials.rows[failure.item];
    trial.status = failure.timed_out ? "timeout" : "crashed";
    trial.reason = failure.reason;
    trial.value.reset();
  };
  supervise(job);
}

}  // namespace

Trials run_trials(const Problem& problem, const std::vector<Variant>& table,
                  const Selection& selection, double budget) {
  Plan plan{problem, selection, {}, budget};
  plan.options.threads = selection.threads;
  if (!selection.launches.empty()) plan.options.launch = selection.launches.back();
  const Call call = describe_call(problem, plan.options);

  Trials trials;
  const bool named = !selection.variants.empty();
  for (const Variant* variant : selected_variants(table, selection)) {
    if (variant->role == Role::floor || (!named && !is_relevant(*variant, call))) continue;
    VariantTrial& trial = trials.rows.emplace_back();
    trial.variant = variant;
    if (const Refusal refusal = refusal_of(*variant, call)) {
      trial.status = "skipped";
      trial.reason = *refusal;
    }
  }
  try {
    const auto on_gpu = [](const Variant& variant) { return variant.device == DeviceKind::gpu; };
    const bool built_without_cuda = std::none_of(table.begin(), table.end(), on_gpu);
    // Such a build throws the sentence that says so.
    if (built_without_cuda && selection.device != DeviceKind::cpu) list_gpus();
    run_on(DeviceKind::gpu, plan, trials);
  } catch (const NoUsableGpu& error) {
    if (selection.device == DeviceKind::gpu) throw;
    trials.gpu_unavailable = error.what();
    const auto on_gpu = [](const VariantTrial& trial) {
      return trial.variant->device == DeviceKind::gpu;
    };
    trials.rows.erase(std::remove_if(trials.rows.begin(), trials.rows.end(), on_gpu),
                      trials.rows.end());
  }
  run_on(DeviceKind::cpu, plan, trials);
  return trials;
}

void judge_trials(const Problem& problem, const Reference& reference, Trials& trials) {
  for (VariantTrial& trial : trials.rows) {
    if (!trial.value) continue;
    const Verdict verdict = judge_value(problem, reference, trial.promise, *trial.value);
    trial.status = verdict.passed ? "pass" : "wrong";
    trial.reason = verdict.reason;
    trial.errors = verdict.errors;
  }
}

}  // namespace dotbench::bench
