#include "run/result_json.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "devices/cpu_device.hpp"
#include "model/names.hpp"
#include "model/values_json.hpp"
#include "support/build_info.hpp"
#include "variants/cpu_entries.hpp"

namespace dotbench::bench {
namespace {

using Json = OrderedJson;

constexpr int kFormat = 1;
constexpr std::array kFlatKeys = {"op",     "type",  "n",    "incx",  "incy",
                                  "layout", "batch", "data", "cache", "result_on"};

// To a picosecond, which is beyond any timer and spares the file a dozen digits.
double tidy(double microseconds) { return std::round(microseconds * 1e6) / 1e6; }

// For figures that are only drawn.
double four_digits(double value) {
  return std::strtod(fmt::format("{:.4g}", value).c_str(), nullptr);
}

// The least, the quartiles and the greatest. NaN counts as the greatest of all.
Json five_numbers(std::vector<double> values) {
  std::replace_if(
      values.begin(), values.end(), [](double v) { return std::isnan(v); }, HUGE_VAL);
  std::sort(values.begin(), values.end());
  Json five;
  for (std::size_t quarters = 0; quarters <= 4; ++quarters) {
    five.push_back(four_digits(values[((values.size() - 1) * quarters + 2) / 4]));
  }
  return five;
}

Json counters_json(const Counters& counters) {
  Json all;
  for (const auto& [key, value] : counters) {
    all[key] =
        value == std::trunc(value) ? Json(static_cast<Index>(value)) : Json(four_digits(value));
  }
  return all;
}

Json common_keys(const Plan& plan, Trial trial) {
  const Case c = plan.case_of(trial);
  const Variant& variant = plan.variant_of(trial.entry);
  Json params = Json::object();
  for (const auto& [key, parameter] : parameters_of(c)) {
    params[key] = std::visit([](const auto& value) { return Json(value); }, parameter);
  }
  Json row;
  for (const char* key : {"name", "run_name"}) row[key] = plan.name_of(trial);
  row["case_id"] = case_id(c);
  for (const char* key : kFlatKeys) row[key] = params[key];
  row["timing"] = name_of(c.timing);
  row["params"] = params;
  row["variant"] = variant.name;
  if (!variant.swept_kernel.empty()) row["swept_kernel"] = variant.swept_kernel;
  for (const auto& [name, value] : variant.parameters) row["kernel_params"][name] = value;
  row["device"] = name_of(variant.device);
  row["role"] = name_of(variant.role_in(c.op));
  row["featured"] = variant.featured;
  row["repeatable"] = variant.repeats_in(c.op);
  row["correctly_rounded"] = variant.correctly_rounded;
  const auto lower = variant.lower_precision.find(c.type);
  row["lower_precision"] = lower != variant.lower_precision.end();
  if (lower != variant.lower_precision.end()) {
    row["input_bits"] = lower->second.input_bits;
    row["accumulator_bits"] = lower->second.accumulator_bits;
  }
  return row;
}

void add_verdict(Json& row, const Judged& judged, Op op) {
  const Verdict& verdict = judged.verdict;
  row["value"] = values_json(verdict.value, op);
  row["exact"] = values_json(verdict.exact, op);
  row["value_digest"] = judged.digest;
  row["condition"] = judged.condition;
  row["ulp_error"] = verdict.errors.ulps;
  row["rel_error"] = verdict.errors.relative;
  row["kahan_rel_error"] = verdict.errors.kahan_relative;
  row["bound"] = verdict.errors.bound;
  row["rel_bound"] = verdict.errors.relative_bound;
  row["reference_rel_error"] = judged.reference_rel_error;
  row["structure_only"] = verdict.structure_only;
  if (verdict.kind != Kind::right) row["note"] = verdict.reason();
  if (!verdict.path.empty()) row["path"] = verdict.path;
  if (judged.granted_threads) row["library_threads"] = *judged.granted_threads;
  if (judged.repeats) {
    row["repeat_runs"] = judged.repeats->calls;
    row["repeat_distinct"] = judged.repeats->distinct;
    row["repeat_spread_ulps"] = judged.repeats->ulps;
  }
  if (judged.launches) {
    row["launch_shapes"] = judged.launches->calls;
    row["launch_distinct"] = judged.launches->distinct;
    row["launch_spread_ulps"] = judged.launches->ulps;
  }
  if (judged.seeds) {
    row["seeds"] = judged.seeds->relative.size();
    row["seed_rel_error"] = five_numbers(judged.seeds->relative);
    if (!judged.seeds->scaled.empty())
      row["seed_scaled_error"] = five_numbers(judged.seeds->scaled);
  }
}

// To Google Benchmark's tools, the rounds are repetitions of one benchmark.
Json timed_row(const RunResults& results, const RunDescription& run, const Timed& timed) {
  const Trial trial = timed.trial;
  const Problem& problem = *results.plan().setup_of(trial.entry).problem;
  Json row = common_keys(results.plan(), trial);
  row["family_index"] = trial.entry;
  row["per_family_instance_index"] = static_cast<int>(trial.cache);
  row["run_type"] = "iteration";
  row["repetitions"] = run.rounds * run.repetitions;
  row["repetition_index"] = timed.round * run.repetitions + timed.repetition;
  row["threads"] = 1;
  row["iterations"] = timed.measurement.samples_us.size();
  row["real_time"] = tidy(timed.measurement.median_us);
  row["cpu_time"] = tidy(timed.measurement.median_us);
  row["time_unit"] = "us";
  row["round"] = timed.round;
  std::vector<double> samples = timed.measurement.samples_us;
  std::transform(samples.begin(), samples.end(), samples.begin(), tidy);
  row["samples_us"] = samples;
  row["checked_calls"] = timed.measurement.checked_calls;
  if (!std::isnan(timed.measurement.host_us)) row["host_us"] = tidy(timed.measurement.host_us);
  if (timed.measurement.host_clock) row["host_clock"] = true;
  if (timed.ignores_stream) row["ignores_stream"] = true;
  row["bytes"] = bytes_read(problem);
  if (const SharedPattern& pattern = problem.pattern; pattern && pattern->outputs() > 0)
    row["terms_per_output"] = static_cast<double>(pattern->rows()) / pattern->outputs();
  const Judged* judged = results.judged(trial.entry);
  add_verdict(row, judged != nullptr ? *judged : Judged{}, problem.op);
  if (const Counters* counters = results.counters(trial.entry))
    row["profile"] = counters_json(*counters);
  return row;
}

Json untimed_row(const Plan& plan, Trial trial, const Verdict& excluded) {
  Json row = common_keys(plan, trial);
  row["status"] = name_of(excluded.status());
  row["reason"] = excluded.reason();
  if (!excluded.known_fault.empty()) row["known_fault"] = true;
  if (!excluded.value.empty()) {
    const Op op = plan.setup_of(trial.entry).problem->op;
    row["value"] = values_json(excluded.value, op);
    row["exact"] = values_json(excluded.exact, op);
  }
  return row;
}

Json context_of(const RunResults& results, const RunDescription& run, const GpuState& gpu,
                bool partial, double wall_seconds) {
  const bool with_gpu = results.plan().uses_gpu();
  Json context;
  context["partial"] = partial;
  context["dotbench_format"] = kFormat;
  context["dotbench_version"] = build_info::version;
  context["commit"] = build_info::commit;
  context["suite"] = run.suite;
  context["command"] = run.command;
  context["seed"] = run.seed;
  context["rounds"] = run.rounds;
  context["device"] = cpu_model();
  context["device_kind"] = name_of(with_gpu ? DeviceKind::gpu : DeviceKind::cpu);
  context["cpu"] = cpu_model();
  context["threads"] = run.threads;
  context["compiler"] = build_info::compiler;
  context["flags"] = build_info::flags;
#ifdef DOTBENCH_HAS_OPENBLAS
  context["cpu_blas"] = openblas_version();
#endif
  if (with_gpu) {
    context["cuda_compiler"] = build_info::cuda_compiler;
    for (const auto& [key, fact] : gpu.facts) {
      context[key] = std::visit([](const auto& value) { return Json(value); }, fact);
    }
  }
  context["cpu_busy"] = results.cpu_busy();
  context["gpu_busy"] = gpu.busy;
  context["gpu_throttled"] = gpu.throttled;
  if (!run.gpu_unavailable.empty()) context["gpu_unavailable"] = run.gpu_unavailable;
  if (!results.profile().version.empty()) context["profiler"] = results.profile().version;
  if (!results.profile().problem.empty()) context["profiler_problem"] = results.profile().problem;
  context["wall_seconds"] = std::round(wall_seconds * 100) / 100;
  context["peak_host_bytes"] = peak_host_bytes();

  // emplace leaves our own keys as they are.
  const Json library = Json::parse(run.host, nullptr, false);
  if (library.contains("context")) {
    for (const auto& item : library["context"].items())
      context.emplace(item.key(), Json(item.value()));
  }
  return context;
}

void append_row(std::string& rows, const std::string& row) {
  rows += rows.empty() ? "" : ",\n";
  rows += row;
}

}  // namespace

std::string ResultJson::text(const GpuState& gpu, bool partial, double wall_seconds) {
  const Plan& plan = results_.plan();
  std::string timed;
  for (std::size_t i = 0; i < results_.timings().size(); ++i) {
    const Timed& row = results_.timings()[i];
    if (i == timed_rows_.size()) timed_rows_.push_back(json_text(timed_row(results_, run_, row)));
    // A variant that proves wrong in a later round keeps none of its times.
    const Verdict* excluded = results_.excluded(row.trial.entry);
    if (excluded == nullptr || excluded->status() != Status::wrong)
      append_row(timed, timed_rows_[i]);
  }
  std::string untimed;
  for (std::size_t entry = 0; entry < plan.entries.size(); ++entry) {
    const Verdict* excluded = results_.excluded(entry);
    if (excluded == nullptr) continue;
    std::string& rows = untimed_rows_[entry];
    if (rows.empty()) {
      for (const Cache cache : plan.entries[entry].caches) {
        append_row(rows, json_text(untimed_row(plan, {entry, cache}, *excluded)));
      }
    }
    append_row(untimed, rows);
  }
  return "{\"context\":" + json_text(context_of(results_, run_, gpu, partial, wall_seconds)) +
         ",\n\"benchmarks\":[\n" + timed + "\n],\n\"untimed\":[\n" + untimed + "\n]}\n";
}

bool is_own_context_key(const std::string& key) {
  static const Words kOwn = split(
      "partial commit suite command seed rounds device device_kind cpu threads compiler flags "
      "cpu_blas cuda_compiler uuid driver cuda cublas cccl compute_capability sm_count l2_bytes "
      "memory_bytes peak_bytes_per_second sm_clock_mhz memory_clock_mhz gpu_busy gpu_throttled "
      "cpu_busy gpu_unavailable profiler profiler_problem wall_seconds peak_host_bytes",
      ' ');
  return key.rfind("dotbench_", 0) == 0 || std::count(kOwn.begin(), kOwn.end(), key) != 0;
}

bool is_partial_with_only(const std::string& text, const std::set<std::string>& row_names) {
  try {
    const nlohmann::json file = nlohmann::json::parse(text);
    for (const char* list : {"benchmarks", "untimed"}) {
      for (const nlohmann::json& row : file.at(list)) {
        if (row_names.count(row.at("name")) == 0) return false;
      }
    }
    return file.at("context").at("partial") == true;
  } catch (const nlohmann::json::exception&) {
    return false;
  }
}

}  // namespace dotbench::bench
