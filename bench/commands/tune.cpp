// `dotbench tune`: measures launch shapes on this GPU and writes the library's table anew.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "commands/command.hpp"
#include "devices/gpu_turn.hpp"
#include "devices/stage.hpp"
#include "dotbench/core/launch_plan.hpp"
#include "runner/output_file.hpp"
#include "variants/table.hpp"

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
void measure(Device& device, const Call& call, const Variant& variant, Cache cache, int samples,
             std::map<int, double>& scores) {
  for (auto& [blocks, score] : scores) {
    Call shaped = call;
    shaped.launch = LaunchShape{blocks, kBlockThreads};
    const Kernel kernel = variant.prepare(shaped, device);
    kernel.run();
    std::vector<double> times = device.time(kernel.run, shaped, cache, samples);
    std::sort(times.begin(), times.end());
    score += std::log(times[times.size() / 2]);
  }
}

void tune_row(Device& device, int row, double l2_bytes, LaunchTable& table) {
  const std::vector<Variant> variants = variant_table();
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
      Stage stage(device, problem);
      stage.load(problem);
      for (std::size_t v = 0; v < scores.size(); ++v) {
        const Variant& variant = find_variant(variants, kVariants[v]);
        measure(device, stage.call(), variant, Cache::cold, samples, scores[v]);
        // Several waves of blocks cost little beside the time of memory, and much beside L2's.
        if (bytes * share <= l2_bytes) {
          measure(device, stage.call(), variant, Cache::hot, samples, scores[v]);
        }
      }
    }
  }
  const auto by_score = [](const auto& a, const auto& b) { return a.second < b.second; };
  for (std::size_t v = 0; v < scores.size(); ++v) {
    table.blocks[v][row] = std::min_element(scores[v].begin(), scores[v].end(), by_score)->first;
  }
}

LaunchTable tune(Device& device) {
  const Description gpu = device.describe();
  LaunchTable table{};
  table.compute_capability = static_cast<int>(
      std::lround(10 * std::stod(std::get<std::string>(gpu.at("compute_capability")))));
  table.multiprocessors = static_cast<int>(std::get<std::int64_t>(gpu.at("sm_count")));
  const auto l2_bytes = static_cast<double>(std::get<std::int64_t>(gpu.at("l2_bytes")));
  for (int row = 0; row < kLaunchRows; ++row) tune_row(device, row, l2_bytes, table);
  return table;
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

Command tune_command() {
  struct Options {
    std::string device;
    std::string out = "/dev/stdout";
  };
  const auto options = std::make_shared<Options>();
  return {"tune",
          "Measure launch shapes on this GPU and write the library's launch_table.inc",
          {{"--device", "INDEX|UUID", "The GPU; the first by default", Takes::one,
            [=](const std::string& value) { options->device = value; }},
           {"--out", "FILE", "Where the table goes; standard output by default", Takes::one,
            [=](const std::string& value) { options->out = value; }}},
          [=]() -> int {
            require_writable(options->out);
            write_atomically(options->out, table_file(tune(*open_gpu_in_turn(options->device))));
            return kAllWell;
          }};
}

}  // namespace dotbench::bench
