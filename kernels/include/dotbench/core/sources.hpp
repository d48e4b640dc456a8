// Where a reduction's terms come from. `for_each<kInFlight>(slice, add)` hands one thread its
// share, issuing several loads before it uses the first. Sources run on the host too, so that their
// index arithmetic can be tested without a GPU.
#pragma once

#include "dotbench/core/sources/gathered.hpp"
#include "dotbench/core/sources/packs.hpp"
#include "dotbench/core/sources/strided.hpp"
#include "dotbench/core/sources/tiles.hpp"

namespace dotbench::detail {

// Below this a block needs one trip to memory either way, and packs add the work on their edges.
// Packs of one element have no edges.
inline constexpr Index kLeastPacked = 1024;

// Calls `use(source)` with the fastest source that can read x and y in their logical order.
template <bool kPair = true, class T, class Use>
decltype(auto) with_source(const View<T>& x, const View<T>& y, bool conjugate, Use&& use) {
  const bool worth_packing = x.size() >= kLeastPacked || Packs<T, kPair>::kWidth == 1;
  if (worth_packing && Packs<T, kPair>::suits(x, y)) return use(Packs<T, kPair>(x, y, conjugate));
  if (x.layout().rank == 1) return use(Strided<T, kPair>(x, y, conjugate));
  return use(Tiles<T, kPair>(x, y, conjugate));
}

}  // namespace dotbench::detail
