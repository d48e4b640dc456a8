// x[i] with y[index[i] - base]. An index out of range is not followed: its term is NaN, and
// `*bad_index` keeps the complement of the first such position.
#pragma once

#include <cstdint>

#include "dotbench/core/sources/source.hpp"

namespace dotbench::detail {

template <class T, class I>
struct Gathered {
  using Element = T;

  Vector<T> x, y;
  Vector<I> index;
  Index base;
  unsigned long long* bad_index;

  Index size() const { return x.size; }
  Demand demand() const {
    const double each = sizeof(T) + sizeof(I) + kFetchBytes;
    return {divide_up(x.size, kMostInFlight), static_cast<double>(x.size) * each, true};
  }
  Index share(Index team) const { return divide_up(x.size, team); }

  template <int kInFlight, class Add>
  DOTBENCH_HOST_DEVICE void for_each(const ThreadSlice& slice, Add&& add) const {
    const int team = slice.team();
    struct Picks {
      I of[kInFlight];
    };
    const auto fetch = [&](Index first) {
      Picks picks{};
      DOTBENCH_UNROLL()
      for (int j = 0; j < kInFlight; ++j) {
        if (first + j * team < x.size) picks.of[j] = load(&index[first + j * team]);
      }
      return picks;
    };
    fetch_then_use(slice.rank(), x.size, kInFlight * team, fetch,
                   [&](const Picks& picks, Index first) {
                     // Past the end a term stays 0 * 0: a branch here would split the loads.
                     Term<T> terms[kInFlight] = {};
                     Index bad = -1;
                     DOTBENCH_UNROLL()
                     for (int j = kInFlight - 1; j >= 0; --j) {
                       const Index i = terms[j].position = first + j * team;
                       const bool outside = (i < x.size) & !inside(picks.of[j]);
                       bad = outside ? i : bad;
                       terms[j].y = outside ? not_a_number<T>() : T{};
                       if (i < x.size) terms[j].x = load(&x[i]);
                       if ((i < x.size) & !outside) terms[j].y = load(&y[picks.of[j] - base]);
                     }
                     DOTBENCH_UNROLL()
                     for (int j = 0; j < kInFlight; ++j) add(terms[j]);
                     if (bad >= 0) raise_to(bad_index, ~static_cast<unsigned long long>(bad));
                   });
  }

  DOTBENCH_HOST_DEVICE bool inside(Index picked) const {
    return static_cast<std::uint64_t>(picked) - base < static_cast<std::uint64_t>(y.size);
  }
};

template <class Source>
inline constexpr bool kIsGathered = false;
template <class T, class I>
inline constexpr bool kIsGathered<Gathered<T, I>> = true;

}  // namespace dotbench::detail
