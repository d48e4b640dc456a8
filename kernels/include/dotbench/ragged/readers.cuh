// How one lane loads its share of a segment. The general reader keeps many strides in registers, so
// the usual layouts have readers of their own. Each has several loads in flight, and pads with
// zeros.
#pragma once

#include "dotbench/core/sources/load.hpp"
#include "dotbench/ragged/chain.cuh"

namespace dotbench::detail::ragged {

// One of some Indices, loaded ahead of its use. Widening it, or taking its base off, would wait for
// the load.
class IndexInFlight {
 public:
  __device__ void fetch(const Indices& from, Index i) {
    const int* const at = static_cast<const int*>(from.first) + i * (from.stride * (1 + from.wide));
    halves_.x = load(at);
    if (from.wide) halves_.y = load(at + 1);
  }

  __device__ Index value(const Indices& from) const {
    const int2 whole{halves_.x, from.wide ? halves_.y : halves_.x >> 31};
    return less_base(bit_cast<Index>(whole), from.base);
  }

 private:
  int2 halves_{};
};

// Terms begin + member, begin + member + members and so on, below begin + length.
struct Share {
  Index begin;
  int length;
  int member;
  int members;
};

// Dense vectors.
template <class T, bool kProduct>
struct NumberReader {
  using Element = T;
  static constexpr int kPack = 1;
  static constexpr bool kHasRows = false;

  template <class Sum>
  __device__ static void add(Sum* sum, const RowTerms<T>& terms, Index /*column*/, Share share,
                             const Status& /*status*/) {
    constexpr int kInFlight = kProduct ? 4 : 8;
    const T* const x_first = terms.x.first + share.begin;
    const T* const y_first = terms.y.first + (kProduct ? share.begin : 0);
#pragma unroll 1
    for (int first = share.member; first < share.length; first += kInFlight * share.members) {
      T x[kInFlight] = {}, y[kInFlight] = {};
#pragma unroll
      for (int u = 0; u < kInFlight; ++u) {
        const int k = first + u * share.members;
        if (k < share.length) x[u] = load(x_first + k);
        if (kProduct && k < share.length) y[u] = load(y_first + k);
      }
#pragma unroll
      for (int u = 0; u < kInFlight; ++u) sum->add(widen(x[u]), factor_of<kProduct>(y[u]));
    }
  }
};

// The same in loads of 16 bytes, for a whole warp. x and y must be aligned alike.
template <class T, bool kProduct>
struct LongNumberReader {
  using Element = T;
  static constexpr int kPack = 1;
  static constexpr bool kHasRows = false;

  template <class Sum>
  __device__ static void add(Sum* sum, const RowTerms<T>& terms, Index /*column*/, Share share,
                             const Status& /*status*/) {
    constexpr int kInFlight = kProduct ? 2 : 4, kEach = sizeof(uint4) / sizeof(T);
    struct alignas(sizeof(uint4)) Run {
      T of[kEach];
    };
    const T* const x_first = terms.x.first + share.begin;
    const T* const y_first = terms.y.first + (kProduct ? share.begin : 0);
    const int head = smaller<int>(
        -reinterpret_cast<std::uintptr_t>(x_first) % sizeof(Run) / sizeof(T), share.length);
    const int runs = (share.length - head) / kEach;

    // What lies before and after the whole runs is less than a warp.
    const int loose = share.member < head ? share.member : share.member + runs * kEach;
    T x_loose{}, y_loose{};
    if (loose < share.length) x_loose = load(x_first + loose);
    if (kProduct && loose < share.length) y_loose = load(y_first + loose);
#pragma unroll 1
    for (int first = share.member; first < runs; first += kInFlight * kWarpSize) {
      Run x[kInFlight] = {}, y[kInFlight] = {};
#pragma unroll
      for (int u = 0; u < kInFlight; ++u) {
        const int r = first + u * kWarpSize;
        if (r < runs) x[u] = load_once(reinterpret_cast<const Run*>(x_first + head) + r);
        if (kProduct && r < runs)
          y[u] = load_once(reinterpret_cast<const Run*>(y_first + head) + r);
      }
#pragma unroll
      for (int u = 0; u < kInFlight; ++u) {
#pragma unroll
        for (int i = 0; i < kEach; ++i)
          sum->add(widen(x[u].of[i]), factor_of<kProduct>(y[u].of[i]));
      }
    }
    sum->add(widen(x_loose), factor_of<kProduct>(y_loose));
  }
};

// A matrix of dense lists times a dense vector. Its time follows its count of instructions, so it
// checks a column in the index's own width, and looks for the bad ones only afterwards.
template <class T, class I>
struct SparseReader {
  using Element = T;
  static constexpr int kPack = 1;
  static constexpr bool kHasRows = false;

  template <class Sum>
  __device__ static void add(Sum* sum, const RowTerms<T>& terms, Index /*column*/, Share share,
                             const Status& status) {
    constexpr int kInFlight = 4;
    struct Fetched {
      T x[kInFlight], y[kInFlight];
    };
    // A negative column, less the base, wraps to this limit or beyond it.
    using Row = std::make_unsigned_t<I>;
    const Row base = terms.picks.base;
    const Row rows = smaller<std::uint64_t>(terms.x.rows, ~Row{0} / 2 + 1 - base);

    const T* values = terms.y.first;
    const I* columns = static_cast<const I*>(terms.picks.first);
    advance(values, share.begin + share.member);
    advance(columns, share.begin + share.member);
    Row highest = 0;
    const auto fetch = [&](int first) {
      const auto has = [&](int u) { return u == 0 || first + u * share.members < share.length; };
      Fetched fetched{};
      Row picks[kInFlight];
#pragma unroll
      for (int u = 0; u < kInFlight; ++u) {
        picks[u] = base;
        if (has(u)) picks[u] = load(columns), fetched.y[u] = load(values);
        advance(columns, share.members);
        advance(values, share.members);
      }
#pragma unroll
      for (int u = 0; u < kInFlight; ++u) {
        const Row row = picks[u] - base;
        highest = larger(highest, row);
        if ((row < rows) & has(u)) fetched.x[u] = load(terms.x.first + row);
      }
      return fetched;
    };
    const auto use = [&](const Fetched& fetched, int /*first*/) {
#pragma unroll
      for (int u = 0; u < kInFlight; ++u) sum->add(widen(fetched.x[u]), widen(fetched.y[u]));
    };
    fetch_then_use<int>(share.member, share.length, kInFlight * share.members, fetch, use);
    if (highest >= rows) report_bad_columns(terms, share, status);
  }

 private:
  __device__ static void report_bad_columns(const RowTerms<T>& terms, Share share,
                                            const Status& status) {
#pragma unroll 1
    for (int k = share.member; k < share.length; k += share.members) {
      if (!is_below(terms.picks[share.begin + k], terms.x.rows)) {
        status.fail({RaggedFault::kColumn, share.begin + k});
      }
    }
  }
};

// Any terms. A pack of neighbouring columns is one load.
template <class T, int kColumns, bool kProduct>
class RowReader {
  static constexpr int kInFlight = 4;
  struct alignas(kColumns * sizeof(T)) Pack {
    T of[kColumns];
  };

 public:
  using Element = T;
  static constexpr int kPack = kColumns;
  static constexpr bool kHasRows = true;

  static bool can_load(const Matrix<T>& matrix) {
    return matrix.column_stride == 0 ||
           (matrix.column_stride == 1 && matrix.row_stride % kPack == 0 &&
            reinterpret_cast<std::uintptr_t>(matrix.first) % sizeof(Pack) == 0);
  }

  template <class Sum>
  __device__ static void add(Sum* sums, const RowTerms<T>& terms, Index column, Share share,
                             const Status& status) {
#pragma unroll 1
    for (int first = share.member; first < share.length; first += kInFlight * share.members) {
      Index rows[kInFlight];
      bool present[kInFlight];
#pragma unroll
      for (int u = 0; u < kInFlight; ++u) {
        rows[u] = share.begin + first + u * share.members;
        present[u] = first + u * share.members < share.length;
      }
      Pack x[kInFlight] = {}, y[kInFlight] = {};
      if (kProduct && !terms.picks_y) load_all(terms.y, rows, present, column, y);
      if (terms.has_picks()) pick(terms, rows, present, status);
      if (kProduct && terms.picks_y) load_all(terms.y, rows, present, column, y);
      load_all(terms.x, rows, present, column, x);
#pragma unroll
      for (int u = 0; u < kInFlight; ++u) {
#pragma unroll
        for (int p = 0; p < kPack; ++p) {
          sums[p].add(widen(x[u].of[p]), factor_of<kProduct>(y[u].of[p]));
        }
      }
    }
  }

 private:
  __device__ static void pick(const RowTerms<T>& terms, Index* rows, bool* present,
                              const Status& status) {
    Index picked[kInFlight] = {}, bad = -1;
#pragma unroll
    for (int u = 0; u < kInFlight; ++u) {
      if (present[u]) picked[u] = terms.picks[rows[u]];
    }
#pragma unroll
    for (int u = kInFlight - 1; u >= 0; --u) {
      const bool inside = is_below(picked[u], terms.x.rows);
      bad = present[u] & !inside ? rows[u] : bad;
      present[u] &= inside;
      rows[u] = picked[u];
    }
    if (bad >= 0) status.fail({RaggedFault::kColumn, bad});
  }

  __device__ static void load_all(const Matrix<T>& matrix, const Index* rows, const bool* present,
                                  Index column, Pack* to) {
    const T* const first = matrix.at(0, column);
    if (kPack > 1 && matrix.column_stride == 0) {  // One factor for a whole row.
#pragma unroll
      for (int u = 0; u < kInFlight; ++u) {
        const T factor = present[u] ? load(first + rows[u] * matrix.row_stride) : T{};
        for (T& each : to[u].of) each = factor;
      }
      return;
    }
#pragma unroll
    for (int u = 0; u < kInFlight; ++u) {
      if (present[u]) {
        to[u] = load(reinterpret_cast<const Pack*>(first + rows[u] * matrix.row_stride));
      }
    }
  }
};

}  // namespace dotbench::detail::ragged
