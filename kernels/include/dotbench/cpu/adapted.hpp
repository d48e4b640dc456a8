// Runs the accumulator of a public reduce() through the CPU's chunks.
#pragma once

#include "dotbench/core/adapted.hpp"
#include "dotbench/cpu/reduce.hpp"

namespace dotbench::detail::host {

// A tile starts afresh, which keeps a sum's chains of additions short.
template <class Accumulator, class T>
void add_tile(Adapted<Accumulator>& total, const Tile<T>& tile) {
  Adapted<Accumulator> part;
  for (Index i = 0; i < tile.size; ++i) part.add(Term<T>{tile.x[i], {}, 0});
  total.merge(part);
}

template <class Accumulator, class T>
OutputOf<Accumulator> reduce_adapted(const ViewLoader<T>& x, Index size, int threads) {
  return reduce<Adapted<Accumulator>>(Terms<T>{x, nullptr, size}, threads).own.finish();
}

}  // namespace dotbench::detail::host
