// Adds in the order of a GPU launch: a grid-stride sum per thread, a tree per block, and the blocks
// in turn. It shows that the order alone explains why a GPU and a plain loop disagree. It is not
// meant to be fast: every simulated thread's sum lives in memory.
#pragma once

#include <algorithm>
#include <vector>

#include "dotbench/core/portability.hpp"

namespace dotbench::detail::host {

// `sums` is scratch, with one element for each thread of the grid that gets a term.
template <class Real, class X, class Y>
Real blocked_dot(const X& x, const Y& y, Index size, Index block_threads, std::vector<Real>& sums) {
  const auto grid_threads = static_cast<Index>(sums.size());
  std::fill(sums.begin(), sums.end(), Real{0});
  for (Index first = 0; first < size; first += grid_threads) {
    const Index active = smaller(grid_threads, size - first);
    for (Index t = 0; t < active; ++t) sums[t] += x[first + t] * y[first + t];
  }

  Index widest_step = 1;
  while (2 * widest_step < block_threads) widest_step *= 2;
  Real total = 0;
  for (Index first = 0; first < grid_threads; first += block_threads) {
    Real* block = &sums[first];
    const Index active = smaller(block_threads, grid_threads - first);
    for (Index step = widest_step; step > 0; step /= 2) {
      for (Index t = 0; t < smaller(step, active - step); ++t) block[t] += block[t + step];
    }
    total += block[0];
  }
  return total;
}

}  // namespace dotbench::detail::host
