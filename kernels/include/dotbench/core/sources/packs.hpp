// Dense vectors that are equally far from a 16-byte boundary, read 16 bytes at a time.
#pragma once

#include <cstdint>

#include "dotbench/core/sources/source.hpp"

namespace dotbench::detail {

// Neighbouring elements that one instruction loads.
template <class T, int kWidth>
struct alignas(kWidth * sizeof(T)) Pack {
  // Elements stay in words until they are used. Converting them would wait for the load.
  std::uint32_t words[kWidth * sizeof(T) / 4];

  DOTBENCH_HOST_DEVICE T operator[](int k) const {
    if constexpr (sizeof(T) == 2) {
      return {static_cast<std::uint16_t>(words[k / 2] >> (k % 2 * 16))};
    } else {
      T element;
      memcpy(&element, &words[k * sizeof(T) / 4], sizeof element);
      return element;
    }
  }
};

template <class T, bool kPair = true>
struct Packs {
  using Element = T;
  static constexpr int kWidth = 16 / sizeof(T);
  using Pack = detail::Pack<T, kWidth>;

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
  DOTBENCH_HOST_DEVICE void for_each(const ThreadSlice& slice, Add&& add) const {
    const int rank = slice.rank();
    const auto edge = [&] { return rank - head + (rank < head ? 0 : packs * kWidth); };
    // Asked for first and used last, so that an odd length costs no extra trip to memory.
    if (rank < edges) {
      prefetch(operands.x + edge());
      prefetch(operands.y + edge());
    }

    // A group takes neighbouring packs, so a thread's loads differ by constant offsets.
    const int span = slice.depth * slice.width;
    const auto fetch = [&](Index first) {
      Batch<Pack, kInFlight> batch{};
      batch.count = static_cast<int>(smaller<Index>(packs - first, span));
      Operands<T, kPair> next = operands;
      next.x += first * kWidth;
      next.y += first * kWidth;
      DOTBENCH_UNROLL()
      for (int j = 0; j < kInFlight; ++j) {
        const int at = j * slice.width * kWidth;
        if (j == 0 || j * slice.width < batch.count) batch.of[j] = next.template at<Pack>(at, at);
      }
      return batch;
    };
    const auto use = [&](const Batch<Pack, kInFlight>& batch, Index first) {
      DOTBENCH_UNROLL()
      for (int j = 0; j < kInFlight; ++j) {
        if (j > 0 && j * slice.width >= batch.count) break;
        const Index position = head + (first + j * slice.width) * kWidth;
        DOTBENCH_UNROLL()
        for (int k = 0; k < kWidth; ++k) {
          add(operands.term(batch.of[j].x[k], batch.of[j].y[k], position + k));
        }
      }
    };
    fetch_then_use(slice.group * span + slice.member, packs, slice.groups * span, fetch, use);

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

}  // namespace dotbench::detail
