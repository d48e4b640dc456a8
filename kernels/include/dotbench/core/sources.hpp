// Where a reduction's terms come from. `for_each<kInFlight>(seat, add)` hands one thread its share,
// issuing several loads before it uses the first. Sources run on the host too, so that their index
// arithmetic can be tested without a GPU.
#pragma once

#include <cstdint>
#include <cstdlib>

#include "dotbench/core/accumulators.hpp"
#include "dotbench/core/launch_plan.hpp"
#include "dotbench/core/load.hpp"
#include "dotbench/core/view.hpp"

namespace dotbench::detail {

// A thread's place among those that share a source: `groups` groups of `width` neighbours.
struct Seat {
  int member;
  int width;
  int group;
  int groups;
  int depth;  // Packs that each member takes at a time, at most kInFlight.

  DOTBENCH_HOST_DEVICE int rank() const { return group * width + member; }
  DOTBENCH_HOST_DEVICE int team() const { return groups * width; }
};

// The least depth at which every thread goes to memory once, if there is one.
inline int depth_for(Index items, Shape shape) {
  const Index each = divide_up(items, Index{shape.blocks} * shape.threads);
  return static_cast<int>(larger<Index>(smaller<Index>(each, kMostInFlight), 1));
}

template <class T>
struct Both {
  T x, y;
};

template <class T, int kCount>
struct Batch {
  Both<T> of[kCount];
  int count;
  Index position;
};

// What a source needs to know of its operands besides their layouts. With kPair false there is no
// y, and terms repeat x.
template <class T, bool kPair>
struct Operands {
  const T* x;
  const T* y;
  bool conjugate;

  template <class Loaded = T>
  DOTBENCH_HOST_DEVICE Both<Loaded> at(Index x_offset, Index y_offset) const {
    const Loaded from_x = load(reinterpret_cast<const Loaded*>(x + x_offset));
    if constexpr (kPair) {
      return {from_x, load(reinterpret_cast<const Loaded*>(y + y_offset))};
    } else {
      return {from_x, from_x};
    }
  }

  DOTBENCH_HOST_DEVICE Term<T> term(T from_x, T from_y, Index position) const {
    return {conjugated(from_x, conjugate), from_y, position};
  }
};

// Dense vectors that are equally far from a 16-byte boundary, read 16 bytes at a time.
template <class T, bool kPair = true>
struct Packs {
  using Element = T;
  static constexpr int kWidth = 16 / sizeof(T);
  struct alignas(16) Pack {
    // 16-bit elements stay in pairs until they are used. Splitting them would wait for the load.
    std::conditional_t<sizeof(T) == 2, std::uint32_t, T> words[smaller(kWidth, 4)];

    DOTBENCH_HOST_DEVICE T operator[](int k) const {
      if constexpr (sizeof(T) == 2) {
        return {static_cast<std::uint16_t>(words[k / 2] >> (k % 2 * 16))};
      } else {
        return words[k];
      }
    }
  };

  Operands<T, kPair> operands;  // At the first boundary.
  Index packs;
  int head;   // Elements before the first boundary.
  int edges;  // Those, and the ones after the last pack. The team must be at least as large.

  static bool suits(const View<T>& x, const View<T>& y) {
    const auto dense = [](const Layout& l) { return l.rank == 1 && l.strides[0] == 1; };
    return dense(x.layout()) && dense(y.layout()) && to_boundary(x) == to_boundary(y);
  }

  Packs(const View<T>& x, const View<T>& y, bool conjugate)
      : operands{x.data(), y.data(), conjugate} {
    head = static_cast<int>(smaller(to_boundary(x), x.size()));
    operands.x += head;
    operands.y += head;
    packs = (x.size() - head) / kWidth;
    edges = static_cast<int>(x.size() - packs * kWidth);
  }

  Index size() const { return packs * kWidth + edges; }
  Demand demand() const { return {packs, static_cast<double>(packs) * (kPair ? 32 : 16), false}; }
  // The most terms that one thread of a team gets.
  Index share(Index team) const { return (packs / team + kMostInFlight) * kWidth + 1; }

  template <int kInFlight, class Add>
  DOTBENCH_HOST_DEVICE void for_each(const Seat& seat, Add&& add) const {
    const int rank = seat.rank();
    const auto edge = [&] { return rank - head + (rank < head ? 0 : packs * kWidth); };
    // Asked for first and used last, so that an odd length costs no extra trip to memory.
    if (rank < edges) {
      prefetch(operands.x + edge());
      prefetch(operands.y + edge());
    }

    // A group takes neighbouring packs, so a thread's loads differ by constant offsets.
    const int span = seat.depth * seat.width;
    const auto fetch = [&](Index first) {
      Batch<Pack, kInFlight> batch{};
      batch.count = static_cast<int>(smaller<Index>(packs - first, span));
      DOTBENCH_UNROLL()
      for (int j = 0; j < kInFlight; ++j) {
        const Index at = (first + j * seat.width) * kWidth;
        if (j == 0 || j * seat.width < batch.count)
          batch.of[j] = operands.template at<Pack>(at, at);
      }
      return batch;
    };
    const auto use = [&](const Batch<Pack, kInFlight>& batch, Index first) {
      DOTBENCH_UNROLL()
      for (int j = 0; j < kInFlight; ++j) {
        if (j > 0 && j * seat.width >= batch.count) break;
        const Index position = head + (first + j * seat.width) * kWidth;
        DOTBENCH_UNROLL()
        for (int k = 0; k < kWidth; ++k) {
          add(operands.term(batch.of[j].x[k], batch.of[j].y[k], position + k));
        }
      }
    };
    fetch_then_use(seat.group * span + seat.member, packs, seat.groups * span, fetch, use);

    if (rank < edges) {
      const Both<T> lone = operands.at(edge(), edge());
      add(operands.term(lone.x, lone.y, head + edge()));
    }
  }

 private:
  static Index to_boundary(const View<T>& view) {
    return static_cast<Index>((0 - reinterpret_cast<std::uintptr_t>(view.data())) % 16 / sizeof(T));
  }
};

// Any two views of one shape, an element at a time. Each run along the last dimension is cut into
// tiles, and a few neighbouring threads share a tile, so one division serves kDepth elements.
template <class T, bool kPair = true>
struct Tiles {
  using Element = T;
  static constexpr int kDepth = sizeof(T) == 16 ? 4 : 8;

  Operands<T, kPair> operands;
  Layout x_runs, y_runs;  // Where each run starts.
  Index length, x_step, y_step;
  Index tiles_per_run;
  Index shares;  // Tiles times lanes.
  int lane_bits = 0;

  Tiles(const View<T>& x, const View<T>& y, bool conjugate, int most_lanes = 32)
      : operands{x.data(), y.data(), conjugate}, x_runs(x.layout()), y_runs(y.layout()) {
    const int last = x_runs.rank - 1;
    length = x_runs.shape[last];
    x_step = x_runs.strides[last];
    y_step = y_runs.strides[last];
    x_runs.rank = y_runs.rank = last;
    while ((2 << lane_bits) <= most_lanes && (kDepth << lane_bits) < length) ++lane_bits;
    tiles_per_run = divide_up(length, kDepth << lane_bits);
    shares = (x_runs.size() * tiles_per_run) << lane_bits;
  }

  Index size() const { return x_runs.size() * length; }
  Demand demand() const {
    // Memory is read in sectors of 32 bytes.
    const auto per_element = [](Index step) {
      return smaller(32.0, larger(1.0, std::abs(static_cast<double>(step))) * sizeof(T));
    };
    const double each = per_element(x_step) + (kPair ? per_element(y_step) : 0);
    return {shares, static_cast<double>(size()) * each, true};
  }
  Index share(Index team) const { return divide_up(shares, team) * kDepth; }

  template <int kInFlight, class Add>
  DOTBENCH_HOST_DEVICE void for_each(const Seat& seat, Add&& add) const {
    const int lanes = 1 << lane_bits;
    const auto fetch = [&](Index mine) {
      Index tile = mine >> lane_bits;
      Index run = 0, x_at = 0, y_at = 0;
      if (x_runs.rank > 0) {
        run = tile / tiles_per_run;
        tile -= run * tiles_per_run;
        x_at = x_runs.offset_of(run);
        y_at = y_runs.offset_of(run);
      }
      const Index first = tile * kDepth * lanes + (mine & (lanes - 1));
      Batch<T, kDepth> batch{};
      batch.count =
          static_cast<int>(smaller<Index>((length - first + lanes - 1) >> lane_bits, kDepth));
      batch.position = run * length + first;
      x_at += first * x_step;
      y_at += first * y_step;
      DOTBENCH_UNROLL()
      for (int j = 0; j < kDepth; ++j) {
        if (j < batch.count) batch.of[j] = operands.at(x_at, y_at);
        x_at += lanes * x_step;
        y_at += lanes * y_step;
      }
      return batch;
    };
    fetch_then_use(seat.rank(), shares, seat.team(), fetch, [&](const auto& batch, Index /*mine*/) {
      DOTBENCH_UNROLL()
      for (int j = 0; j < kDepth; ++j) {
        if (j >= batch.count) break;
        add(operands.term(batch.of[j].x, batch.of[j].y, batch.position + j * lanes));
      }
    });
  }
};

// x[i] with y[index[i] - base]. An index out of range is not followed: its term is NaN, and
// `*bad_index` keeps the complement of the first such position.
template <class T, class I>
struct Gathered {
  using Element = T;

  Vector<T> x, y;
  Vector<I> index;
  Index base;
  unsigned long long* bad_index;

  Index size() const { return x.size; }
  Demand demand() const {
    const double each = sizeof(T) + sizeof(I) + 32;
    return {divide_up(x.size, kMostInFlight), static_cast<double>(x.size) * each, true};
  }
  Index share(Index team) const { return divide_up(x.size, team); }

  template <int kInFlight, class Add>
  DOTBENCH_HOST_DEVICE void for_each(const Seat& seat, Add&& add) const {
    const int team = seat.team();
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
    fetch_then_use(seat.rank(), x.size, kInFlight * team, fetch,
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

// Calls `use(source)` with the fastest source that can read x and y in their logical order.
template <bool kPair = true, class T, class Use>
decltype(auto) with_source(const View<T>& x, const View<T>& y, bool conjugate, Use&& use) {
  if (Packs<T, kPair>::suits(x, y)) return use(Packs<T, kPair>(x, y, conjugate));
  return use(Tiles<T, kPair>(x, y, conjugate));
}

}  // namespace dotbench::detail
