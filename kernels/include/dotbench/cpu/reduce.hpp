// The skeleton of every fast CPU kernel. The terms are cut into chunks, which threads share, and
// those into tiles, which a vector loop adds. The cuts depend on the layout alone and the chunks
// merge in order, so the bits are the same for any number of threads.
#pragma once

#include <vector>

#include "dotbench/cpu/loaders.hpp"
#include "dotbench/cpu/threads.hpp"

namespace dotbench::detail::host {

template <class T>
struct Terms {
  const Loader<T>& x;
  const Loader<T>* y;  // Null for an operation on one vector.
  Index size;
  bool conjugate = false;  // Of x.
};

// Dense terms. An accumulator takes them through an overload of add_tile(accumulator, tile).
template <class T>
struct Tile {
  const T* x;
  const T* y;
  Index size;
  Index position;
  bool conjugate;
};

// Two packed tiles fit the first-level cache with room to spare.
template <class T>
inline constexpr Index kTileSize = 8192 / sizeof(T);
// Tiles that need no packing are longer, so that the lanes are folded less often.
template <class T>
inline constexpr Index kDenseTileSize = 8 * kTileSize<T>;

// Chunks come in sets of kFewestShares, which the usual numbers of threads divide evenly.
template <class T>
constexpr Index chunk_size(Index terms) {
  constexpr Index kWholeRows = 64;  // No vector loop has more lanes.
  constexpr Index kTermBytes = 2 * sizeof(T);
  if (terms < kLeastSharedBytes / kTermBytes) return kLeastSharedBytes / kTermBytes;
  const Index pieces = terms / (kLeastPieceBytes / kTermBytes);
  const Index sets = smaller<Index>(larger<Index>(pieces / kFewestShares, 1), kMostPiecesPerShare);
  return kWholeRows * divide_up(terms, sets * kFewestShares * kWholeRows);
}

template <class Accumulator, class T>
Accumulator reduce_in_place(const Tile<T>& all, Index begin, Index end) {
  Accumulator sum{};
  for (Index at = begin; at < end; at += kDenseTileSize<T>) {
    const Index size = smaller(kDenseTileSize<T>, end - at);
    add_tile(sum, Tile<T>{all.x + at, all.y ? all.y + at : nullptr, size, at, all.conjugate});
  }
  return sum;
}

template <class Accumulator, class T>
Accumulator reduce_packed(const Terms<T>& terms, Index begin, Index end) {
  alignas(64) T spare_x[kTileSize<T>];
  alignas(64) T spare_y[kTileSize<T>];
  Accumulator sum{};
  for (Index at = begin; at < end; at += kTileSize<T>) {
    const Index size = smaller(kTileSize<T>, end - at);
    const T* x = terms.x.load(at, size, spare_x);
    const T* y = terms.y ? terms.y->load(at, size, spare_y) : nullptr;
    add_tile(sum, Tile<T>{x, y, size, at, terms.conjugate});
  }
  return sum;
}

// Merges `sum_of(begin, end)` over the chunks of `size` terms.
template <class Accumulator, class T, class SumOf>
Accumulator merge_chunks(Index size, int allowed_threads, const SumOf& sum_of) {
  const Index step = chunk_size<T>(size);
  if (size <= step) return sum_of(0, size);

  const Index chunks = divide_up(size, step);
  const auto chunk = [=](Index c) { return sum_of(c * step, smaller((c + 1) * step, size)); };
  Accumulator total{};
  const Team team = team_for(allowed_threads, 2.0 * sizeof(T) * size);
  if (team.threads == 1) {
    for (Index c = 0; c < chunks; ++c) total.merge(chunk(c));
  } else {
    std::vector<Accumulator> sums(chunks);
    parallel_for(chunks, team, [chunk, to = sums.data()](Index c) { to[c] = chunk(c); });
    for (const Accumulator& sum : sums) total.merge(sum);
  }
  return total;
}

template <class Accumulator, class T>
Accumulator reduce(const Terms<T>& terms, int allowed_threads) {
  if (!terms.x.dense() || (terms.y && !terms.y->dense())) {
    return merge_chunks<Accumulator, T>(terms.size, allowed_threads, [&](Index begin, Index end) {
      return reduce_packed<Accumulator>(terms, begin, end);
    });
  }
  // By value: each pointer that a thread follows into the caller's stack is a cache miss.
  const T* y = terms.y ? terms.y->load(0, terms.size, nullptr) : nullptr;
  const Tile<T> all{terms.x.load(0, terms.size, nullptr), y, terms.size, 0, terms.conjugate};
  return merge_chunks<Accumulator, T>(terms.size, allowed_threads, [all](Index begin, Index end) {
    return reduce_in_place<Accumulator>(all, begin, end);
  });
}

}  // namespace dotbench::detail::host
