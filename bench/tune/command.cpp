#include "tune/command.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "dotbench/core/launch_plan.hpp"
#include "engine/engine.hpp"
#include "support/output.hpp"

namespace dotbench::bench {
namespace {

using detail::kBlockThreads;
using detail::kLaunchRows;
using detail::LaunchTable;

// In the order of detail::Workload.
constexpr const char* kVariants[] = {"tuned", "exact", "read"};
// A row serves sizes from half of its own, so it is measured across that range.
constexpr double kSharesOfRow[] = {0.6, 0.8, 1.0};

std::vector<int> candidates(double bytes, int multiprocessors) {
  std::vector<int> all;
  for (int blocks = 1; blocks <= detail::kMaxBlocks; blocks *= 2) all.push_back(blocks);
  // These give every multiprocessor as many blocks, collector included.
  for (int each = 1; each <= detail::kResidentBlocks; ++each) {
    all.push_back(each * multiprocessors - 1);
  }
  std::sort(all.begin(), all.end());
  const auto is_hopeless = [&](int blocks) {
    const double loads_per_thread = bytes / 32 / kBlockThreads / blocks;
    return (loads_per_thread < 1 && blocks > 1) ||
           (loads_per_thread > 16 && blocks < multiprocessors / 2) || blocks > detail::kMaxBlocks;
  };
  all.erase(std::remove_if(all.begin(), all.end(), is_hopeless), all.end());
  return all;
}

// Adds each candidate's log time, so that every size and type weighs the same.
void measure(const RunJob& run_job, Job job, Cache cache, int samples,
             std::map<int, double>& scores) {
  for (auto& [blocks, score] : scores) {
    job.options.launch = LaunchShape{blocks, kBlockThreads};
    const Outcome outcome = run_job(job.with(Timing{job.variant->name, cache, 1, samples}));
    if (!outcome.verdict.passed()) {
      throw UsageError(
          fmt::format("{} cannot be tuned: {}.", job.variant->name, outcome.verdict.reason()));
    }
    score += std::log(outcome.measurements[0].median_us);
  }
}

void tune_row(const RunJob& run_job, const std::vector<Variant>& variants, int row, double l2_bytes,
              LaunchTable& table) {
  const auto bytes = static_cast<double>(detail::kLaunchFirstBytes << row);
  const int samples = bytes > 1e9 ? 5 : 15;
  std::map<int, double> unmeasured;
  for (const int blocks : candidates(bytes, table.multiprocessors)) unmeasured[blocks] = 0;
  std::vector<std::map<int, double>> scores(std::size(kVariants), unmeasured);
  // The blocks of a proven sum wait for each other, so a larger grid would be cut to this one.
  auto& proven = scores[static_cast<std::size_t>(detail::Workload::proven)];
  proven.erase(proven.upper_bound(
                   detail::resident_loaders({table.compute_capability, table.multiprocessors})),
               proven.end());
  for (const Type type : {Type::f32, Type::f64}) {
    for (const double share : kSharesOfRow) {
      Problem problem;
      problem.type = type;
      problem.x = problem.y =
          generated_vector(static_cast<Index>(bytes * share / (type == Type::f32 ? 8 : 16)));
      Job job{nullptr, std::make_shared<const Problem>(problem)};
      for (std::size_t v = 0; v < scores.size(); ++v) {
        job.variant = &find_variant(variants, kVariants[v]);
        measure(run_job, job, Cache::cold, samples, scores[v]);
        // Several waves of blocks cost little beside the time of memory, and much beside L2's.
        if (bytes * share <= l2_bytes) {
          measure(run_job, job, Cache::hot, samples, scores[v]);
        }
      }
    }
  }
  const auto by_score = [](const auto& a, const auto& b) { return a.second < b.second; };
  for (std::size_t v = 0; v < scores.size(); ++v) {
    table.blocks[v][row] = std::min_element(scores[v].begin(), scores[v].end(), by_score)->first;
  }
}

// The tables of this build, with the measured one in its GPU's place or at the end.
std::string table_file(const LaunchTable& measured) {
  std::vector<LaunchTable> tables(std::begin(detail::kLaunchTables),
                                  std::end(detail::kLaunchTables));
  const detail::GpuTraits gpu{measured.compute_capability, measured.multiprocessors};
  const auto same = std::find_if(tables.begin(), tables.end(),
                                 [&](const LaunchTable& table) { return table.describes(gpu); });
  (same == tables.end() ? tables.emplace_back() : *same) = measured;

  std::string text = "// Written by `dotbench tune`. launch_plan.hpp says what the numbers are.\n";
  for (const LaunchTable& table : tables) {
    text += fmt::format("{{{}, {}, {{\n", table.compute_capability, table.multiprocessors);
    for (std::size_t v = 0; v < std::size(kVariants); ++v) {
      text += fmt::format("  {{{}}},  // {}\n", fmt::join(table.blocks[v], ", "), kVariants[v]);
    }
    text += "}},\n";
  }
  return text;
}

}  // namespace

std::string tuned_table_file(const RunJob& run_job, const std::vector<Variant>& variants,
                             const Description& gpu) {
  LaunchTable table{};
  table.compute_capability = static_cast<int>(
      std::lround(10 * std::stod(std::get<std::string>(gpu.at("compute_capability")))));
  table.multiprocessors = static_cast<int>(std::get<std::int64_t>(gpu.at("sm_count")));
  const auto l2_bytes = static_cast<double>(std::get<std::int64_t>(gpu.at("l2_bytes")));
  for (int row = 0; row < kLaunchRows; ++row) tune_row(run_job, variants, row, l2_bytes, table);
  return table_file(table);
}

ExitStatus tune_command(const TuneRequest& request) {
  const OutputFile out(request.out, {});
  Selection selection;
  selection.gpu = request.gpu;
  selection.variants.assign(std::begin(kVariants), std::end(kVariants));
  Engine engine(selection, Limits{}.timeout_seconds);
  engine.usable(selected_variants(engine.table(), selection));
  const auto run_job = [&](const Job& job) { return engine.run(job); };
  out.write(tuned_table_file(run_job, engine.table(), engine.gpu_state().facts));
  return kAllWell;
}

}  // namespace dotbench::bench
