// Chooses how many blocks and threads a reduction gets, from a table of measured shapes.
#pragma once

#include <cstdint>

#include "dotbench/core/portability.hpp"

namespace dotbench::detail {

inline constexpr int kWarpSize = 32;
// Known to the compiler, which saves a tenth of a small call. Only a given shape has another.
inline constexpr int kBlockThreads = 256;
inline constexpr int kMaxThreads = 1024;
inline constexpr int kMaxBlocks = 8192;
// The totals that one call can pass between its blocks.
inline constexpr int kSlots = kMaxBlocks;
// The kernels' registers allow kMaxThreads on a multiprocessor.
inline constexpr int kResidentBlocks = kMaxThreads / kBlockThreads;
// Packs per thread and operand that are enough to hide the latency of memory.
inline constexpr int kMostInFlight = 4;

// Data-centre cards do a double operation in the time of 2 on floats, and others in 32 or 64.
inline constexpr int kMostFloatsPerDouble = 4;

struct GpuTraits {
  int compute_capability = 0;  // 90 for 9.0.
  int multiprocessors = 0;
  bool slow_doubles = false;
  bool starts_early = false;  // Has programmatic dependent launch.
};

struct Shape {
  int blocks = 0;  // That load. With more than one, a reduction adds another to collect the totals.
  int threads = kBlockThreads;
};

// The kernels that want different shapes.
enum class Workload : std::uint8_t { plain, proven, read };

inline constexpr Index kLaunchFirstBytes = 8192;
inline constexpr int kLaunchRows = 19;

struct LaunchTable {
  int compute_capability;
  int multiprocessors;
  // For each Workload. Row r serves up to kLaunchFirstBytes << r bytes, and the last all above.
  int blocks[3][kLaunchRows];

  bool describes(const GpuTraits& gpu) const {
    return compute_capability == gpu.compute_capability && multiprocessors == gpu.multiprocessors;
  }
};

inline constexpr LaunchTable kLaunchTables[] = {
#include "dotbench/core/launch_table.inc"
};

// A GPU that nobody has measured gets the first table, scaled.
inline const LaunchTable& table_for(const GpuTraits& gpu) {
  for (const LaunchTable& table : kLaunchTables) {
    if (table.describes(gpu)) return table;
  }
  return kLaunchTables[0];
}

// What a source asks of a launch.
struct Demand {
  Index items;   // How many threads it can keep busy.
  double bytes;  // That it pulls from memory.
  bool narrow;  // Its threads have few bytes in flight, so it takes a full GPU to hide the latency.
};

// As many as fit on the GPU at once, beside their collector.
inline int resident_loaders(const GpuTraits& gpu) {
  return kResidentBlocks * gpu.multiprocessors - 1;
}

// A collector costs as much time as one multiprocessor needs to pull this many bytes.
inline constexpr double kMostBytesInOneBlock = 128 << 10;

inline int plan_blocks(const GpuTraits& gpu, Workload workload, const Demand& demand) {
  const bool one_trip = demand.items <= kBlockThreads * kMostInFlight;
  if (workload != Workload::read && !demand.narrow && one_trip &&
      demand.bytes <= kMostBytesInOneBlock) {
    return 1;
  }
  const LaunchTable& table = table_for(gpu);
  int row = 0;
  while (row + 1 < kLaunchRows && demand.bytes > static_cast<double>(kLaunchFirstBytes << row))
    ++row;
  Index blocks = table.blocks[static_cast<int>(workload)][row];
  // A small grid is about latency and suits any GPU. A large one is about filling this one.
  if (2 * blocks > table.multiprocessors) {
    blocks = blocks * gpu.multiprocessors / table.multiprocessors;
  }
  if (demand.narrow && blocks > 1) blocks = larger<Index>(blocks, resident_loaders(gpu));
  blocks = smaller(blocks, smaller<Index>(divide_up(demand.items, kBlockThreads), kMaxBlocks));
  return static_cast<int>(larger<Index>(blocks, 1));
}

// How a grid of many dots is cut: `team` threads of a block share a dot, or `splits` blocks do.
struct RowPlan {
  int team = 1;
  int splits = 1;
};

// `steps` is the number of times that one thread would go to memory for a whole row. Where rows are
// `interleaved`, neighbouring threads read neighbouring addresses only if each has its own row.
inline RowPlan plan_rows(const GpuTraits& gpu, Index rows, Index steps, bool interleaved) {
  const Index blocks_to_fill = smaller(kResidentBlocks * gpu.multiprocessors, kMaxBlocks);
  const Index threads_to_fill = blocks_to_fill * kBlockThreads;
  RowPlan plan;
  if (interleaved && rows >= threads_to_fill / 8) return plan;
  while (plan.team < kWarpSize && plan.team < steps) plan.team *= 2;
  const bool warps_are_too_few = rows < threads_to_fill / kWarpSize && steps > 2 * kWarpSize;
  if (steps < kBlockThreads && !warps_are_too_few) return plan;
  plan.team = kBlockThreads;
  const Index splits = smaller(blocks_to_fill / rows, steps / kBlockThreads);
  plan.splits = static_cast<int>(larger<Index>(splits, 1));
  return plan;
}

// A block keeps a partial sum for each of its warps and bundles in shared memory.
inline constexpr int kMostPartials = 256;

// How interleaved rows are cut: a block has `across` bundles of them, and a team for each.
struct ColumnPlan : RowPlan {
  int across = kBlockThreads;

  // Then no two members of a team share a warp, a block has kBlockThreads, and nothing is split.
  DOTBENCH_HOST_DEVICE bool is_wide() const { return across >= kWarpSize; }
};

// `width` rows make a bundle, and `steps` is as above.
inline ColumnPlan plan_columns(const GpuTraits& gpu, Index bundles, int width, Index steps) {
  constexpr int kLeastAcross = 8;  // A cache line.
  const Index threads_to_fill = Index{kMaxThreads} * gpu.multiprocessors;
  ColumnPlan plan;
  const auto wants_larger_teams = [&] {
    return 2 * bundles * plan.team <= threads_to_fill && plan.team < steps;
  };
  while (plan.across >= 2 * bundles || (plan.across > kLeastAcross && wants_larger_teams())) {
    plan.across /= 2;
    plan.team *= 2;
  }
  // Larger blocks come before more of them, whose totals would have to pass through memory.
  while (plan.across * plan.team < kMaxThreads && wants_larger_teams()) plan.team *= 2;
  const Index most_blocks = smaller(gpu.multiprocessors, kSlots / (plan.across * width));
  const Index splits = smaller(most_blocks / divide_up(bundles, plan.across), steps / plan.team);
  plan.splits = static_cast<int>(larger<Index>(splits, 1));
  return plan;
}

}  // namespace dotbench::detail
