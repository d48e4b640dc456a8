// Runs the accumulator of a public reduce() through the CPU's chunks.
#pragma once

#include "dotbench/core/adapted.hpp"
#include "dotbench/cpu/line_rules.hpp"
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
OutputOf<Accumulator> reduce_adapted(const Terms<T>& terms, int threads) {
  return reduce<Adapted<Accumulator>>(terms, threads).own.finish();
}

template <class Accumulator>
struct AdaptedRule : LineRule<Adapted<Accumulator>> {
  template <class T>
  static void add(Adapted<Accumulator>& part, T x, T /*y*/) {
    part.own.add(x);
  }
};

}  // namespace dotbench::detail::host
