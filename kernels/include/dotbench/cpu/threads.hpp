// How the CPU kernels share a loop among threads.
#pragma once

#include <atomic>
#include <optional>
#include <vector>

#include "dotbench/core/portability.hpp"

#ifdef _OPENMP
#include <omp.h>

#include "dotbench/cpu/fork.hpp"
#endif

namespace dotbench::detail::host {

// Below this much input, one thread is done before others would have started. Above it, many small
// shares beat a few large ones, because one core cannot keep many loads from memory in flight.
inline constexpr Index kLeastSharedBytes = 256 << 10;
inline constexpr int kFewestShares = 16;
// What repays a thread beyond those, or handing part of a share to another.
inline constexpr Index kLeastPieceBytes = 32 << 10;
inline constexpr int kMostPiecesPerShare = 16;

// Each thread has an equal share of a loop, cut into pieces.
struct Team {
  int threads = 1;
  int pieces = 1;  // Of each share.
};

// As many of the `allowed` threads (0 for OpenMP's default) as repay their start on `bytes`.
inline Team team_for([[maybe_unused]] int allowed, [[maybe_unused]] double bytes) {
#ifdef _OPENMP
  if (bytes >= kLeastSharedBytes && !is_forked_child()) {
    const int most = allowed > 0 ? allowed : omp_get_max_threads();
    const double pieces = larger<double>(bytes / kLeastPieceBytes, kFewestShares);
    const int threads = static_cast<int>(smaller<double>(most, pieces));
    const double each = pieces / larger(threads, kFewestShares);
    return {threads, static_cast<int>(smaller<double>(each, kMostPiecesPerShare))};
  }
#endif
  return {};
}

// Hands out the pieces of one share after the first, which its own thread takes without asking.
// Processors fetch cache lines in pairs, so no two of these lie in one pair.
class alignas(128) Dispenser {
 public:
  std::optional<int> take(int pieces) {
    // Looking first spares the other cores' copies of the line.
    if (next_.load(std::memory_order_relaxed) >= pieces) return std::nullopt;
    const int piece = next_.fetch_add(1, std::memory_order_relaxed);
    return piece < pieces ? std::optional(piece) : std::nullopt;
  }

 private:
  std::atomic<int> next_{1};
};

// Calls `work(i)` for each i below `count`. It must not throw. Each thread has its own copy.
//
// Cores read memory at unequal rates, so a thread that has done its share helps with the others.
// OpenMP's dynamic schedule would also even them out, but not keep a share in one core's cache.
template <class Work>
void parallel_for(Index count, [[maybe_unused]] Team team, Work work) {
#ifdef _OPENMP
  if (team.threads > 1) {
    std::vector<Dispenser> storage(team.pieces > 1 ? team.threads : 0);
    Dispenser* const dispensers = storage.data();
#pragma omp parallel for num_threads(team.threads) schedule(static) firstprivate(work, team)
    for (int own = 0; own < team.threads; ++own) {
      const auto do_piece = [&](int share, int piece) {
        const Index all = Index{team.threads} * team.pieces;
        const Index at = Index{share} * team.pieces + piece;
        for (Index i = count * at / all, end = count * (at + 1) / all; i < end; ++i) work(i);
      };
      do_piece(own, 0);
      for (int turn = 0; team.pieces > 1 && turn < team.threads; ++turn) {
        const int share = (own + turn) % team.threads;
        while (const auto piece = dispensers[share].take(team.pieces)) do_piece(share, *piece);
      }
    }
    return;
  }
#endif
  for (Index i = 0; i < count; ++i) work(i);
}

}  // namespace dotbench::detail::host
