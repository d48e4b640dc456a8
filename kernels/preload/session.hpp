// The memory that `dotbench with` shares with every process of its program. A call is counted as it
// is made, so it is not lost when a process forks, execs or is killed.
#pragma once

#include <atomic>
#include <cstdint>

namespace dotbench::preload {

// Settings are variables, so that they hold in a process that cannot reach the memory.
inline constexpr char kSessionVariable[] = "DOTBENCH_WITH_SESSION";  // The memory's number.
inline constexpr char kLibraryVariable[] = "DOTBENCH_WITH_LIBRARY";  // The path of libdotbench.so.
inline constexpr char kExactVariable[] = "DOTBENCH_WITH_EXACT";      // 0 or 1.

enum class Place : std::uint8_t { cpu, gpu, gpu_to_host };

// Why a call went to the original routine.
enum Reason : std::uint8_t {
  kEmpty,
  kIncrement,
  kTypes,
  kHandle,
  kConvention,
  kFailure,
  kNotFinite,
  kReasons
};

using Counter = std::atomic<std::int64_t>;

// The served calls whose lengths have the same highest bit.
struct Lengths {
  Counter calls;
  Counter shortest;
  Counter longest;
};

// The calls of one routine, on one type and in one place.
struct Row {
  std::atomic<std::uint64_t> key;  // 0 while the row is free.
  char routine[32];
  int operation;
  int type;
  Place place;
  Counter passed_on[kReasons];
  Lengths served[63];
};

struct Session {
  static constexpr std::uint64_t kMark = 0x6e65'6274'6f64'0001;
  static constexpr int kRows = 512;  // More than there are routines, types and places.

  std::uint64_t mark;
  Counter processes;
  std::atomic<bool> has_stopped;  // A process, which has said why.
  std::atomic<bool> has_failure;
  char first_failure[256];
  Row rows[kRows];
};

}  // namespace dotbench::preload
