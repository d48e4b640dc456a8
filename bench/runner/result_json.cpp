#include "runner/result_json.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <nlohmann/json.hpp>

#include "build_info.hpp"
#include "cases/names.hpp"
#include "cases/operation.hpp"
#include "devices/cpu_device.hpp"
#include "runner/supervisor.hpp"
#include "variants/cpu.hpp"

namespace dotbench::bench {
namespace {

// It writes null for a number that is not finite.
using Json = nlohmann::ordered_json;

constexpr int kFormat = 1;
constexpr std::array kFlatKeys = {"op",     "type",  "n",    "incx",  "incy",
                                  "layout", "batch", "data", "cache", "result_on"};

// File names and commands need not be UTF-8.
std::string dump(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

// To a picosecond, which is beyond any timer and spares the file a dozen digits.
double tidy(double microseconds) { return std::round(microseconds * 1e6) / 1e6; }

Json values_json(const Values& values, Op op) {
  Json list = Json::array();
  for (const double value : values) {
    if (operation(op).gives_index() && std::fabs(value) < 0x1p63) {
      list.push_back(static_cast<Index>(value));
    } else {
      list.push_back(hex_float(value));
    }
  }
  return list;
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
  row["params"] = params;
  row["variant"] = variant.name;
  row["device"] = name_of(variant.device);
  row["role"] = name_of(variant.role);
  row["featured"] = variant.featured;
  row["repeatable"] = variant.repeatable;
  row["correctly_rounded"] = variant.correctly_rounded;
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
  if (!verdict.reason.empty()) row["note"] = verdict.reason;
  if (!verdict.path.empty()) row["path"] = verdict.path;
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
}

// To Google Benchmark's tools, the rounds are repetitions of one benchmark.
Json timed_row(const Ledger& ledger, const RunDescription& run, const Timed& timed) {
  const Trial trial = timed.trial;
  const Problem& problem = ledger.plan().setup_of(trial.entry).problem;
  Json row = common_keys(ledger.plan(), trial);
  row["family_index"] = trial.entry;
  row["per_family_instance_index"] = static_cast<int>(trial.cache);
  row["run_type"] = "iteration";
  row["repetitions"] = run.rounds * run.repetitions;
  row["repetition_index"] = timed.round * run.repetitions + timed.repetition;
  row["threads"] = 1;
  row["iterations"] = timed.samples_us.size();
  row["real_time"] = tidy(timed.median_us);
  row["cpu_time"] = tidy(timed.median_us);
  row["time_unit"] = "us";
  row["round"] = timed.round;
  std::vector<double> samples = timed.samples_us;
  std::transform(samples.begin(), samples.end(), samples.begin(), tidy);
  row["samples_us"] = samples;
  row["bytes"] = bytes_read(problem);
  const Judged* judged = ledger.judged(trial.entry);
  add_verdict(row, judged != nullptr ? *judged : Judged{}, problem.op);
  return row;
}

Json untimed_row(const Plan& plan, Trial trial, const Excluded& excluded) {
  Json row = common_keys(plan, trial);
  row["status"] = name_of(excluded.status);
  row["reason"] = excluded.reason;
  if (!excluded.value.empty()) {
    const Op op = plan.setup_of(trial.entry).problem.op;
    row["value"] = values_json(excluded.value, op);
    row["exact"] = values_json(excluded.exact, op);
  }
  return row;
}

Json context_of(const Ledger& ledger, const RunDescription& run, bool partial,
                double wall_seconds) {
  const bool with_gpu = ledger.plan().setups.front().device == DeviceKind::gpu;
  Json context;
  context["partial"] = partial;  // First, for starts_partial_result.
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
  if (with_gpu) context["cuda_compiler"] = build_info::cuda_compiler;
  for (const auto& [key, fact] : ledger.facts()) {
    context[key] = fact.number ? Json(*fact.number) : Json(fact.text);
  }
  context["gpu_busy"] = ledger.health().busy;
  context["gpu_throttled"] = ledger.health().throttled;
  if (!run.gpu_unavailable.empty()) context["gpu_unavailable"] = run.gpu_unavailable;
  context["wall_seconds"] = std::round(wall_seconds * 100) / 100;
  context["peak_host_bytes"] = peak_host_bytes();

  // emplace leaves our own keys as they are.
  const Json library = Json::parse(ledger.library_context(), nullptr, false);
  if (library.contains("context")) {
    for (const auto& item : library["context"].items())
      context.emplace(item.key(), Json(item.value()));
  }
  for (const auto& [key, value] : run.extra) context.emplace(key, Json(value));
  return context;
}

void append_row(std::string& rows, const std::string& row) {
  rows += rows.empty() ? "" : ",\n";
  rows += row;
}

}  // namespace

std::string ResultJson::text(bool partial, double wall_seconds) {
  const Plan& plan = ledger_.plan();
  for (; timed_count_ < ledger_.timings().size(); ++timed_count_) {
    append_row(timed_rows_, dump(timed_row(ledger_, run_, ledger_.timings()[timed_count_])));
  }
  std::string untimed;
  for (std::size_t entry = 0; entry < plan.entries.size(); ++entry) {
    const Excluded* excluded = ledger_.excluded(entry);
    if (excluded == nullptr) continue;
    std::string& rows = untimed_rows_[entry];
    if (rows.empty()) {
      for (const Cache cache : plan.entries[entry].caches) {
        append_row(rows, dump(untimed_row(plan, {entry, cache}, *excluded)));
      }
    }
    append_row(untimed, rows);
  }
  return "{\"context\":" + dump(context_of(ledger_, run_, partial, wall_seconds)) +
         ",\n\"benchmarks\":[\n" + timed_rows_ + "\n],\n\"untimed\":[\n" + untimed + "\n]}\n";
}

bool starts_partial_result(const std::string& text) {
  return text.rfind(R"({"context":{"partial":true,)", 0) == 0;
}

}  // namespace dotbench::bench
