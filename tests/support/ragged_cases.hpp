// Seeded scatters, segmented sums and sparse products, held against the fixed-point sum. The host's
// and the GPU's tests each bring a `Place`, which holds arrays and makes the calls.
#pragma once

#include <gtest/gtest.h>

#include <numeric>
#include <string>

#include "dotbench/ragged/operands.hpp"
#include "support/hard_sums.hpp"

namespace dotbench::test {

enum class RaggedData : std::uint8_t { small_integers, normal, hard };

struct RaggedShape {
  std::vector<Index> lengths;  // Of each output.
  Index width = 1;
  bool has_y = false;
};

// The terms lie in the order of their outputs.
template <class T>
struct RaggedCase : RaggedShape {
  using Real = Result<T>;

  std::vector<T> x, y;
  std::vector<Real> expected;

  RaggedCase(const RaggedShape& shape, RaggedData data, std::uint64_t seed) : RaggedShape(shape) {
    std::mt19937_64 random(seed);
    HardSums<Real> hard(seed);
    x.resize(terms() * width);
    y.resize(x.size());
    Index begin = 0;
    for (const Index length : lengths) {
      for (Index c = 0; c < width; ++c) {
        Pairs<Real> pairs = data == RaggedData::hard ? hard.next() : Pairs<Real>{};
        fill(pairs, length, data, random);
        ExactSum<Real> sum{};
        for (Index k = 0; k < length; ++k) {
          const auto [a, b] = pairs[k];
          const Index at = (begin + k) * width + c;
          x[at] = cut(has_y ? a : a * b);
          y[at] = cut(has_y ? b : 1);
          sum.add(detail::widen(x[at]), detail::widen(y[at]));
        }
        expected.push_back(sum.round());
      }
      begin += length;
    }
  }

  Index terms() const { return std::accumulate(lengths.begin(), lengths.end(), Index{0}); }
  Index outputs() const { return static_cast<Index>(lengths.size()); }

  template <class I>
  std::vector<I> starts(int base) const {
    std::vector<I> list{static_cast<I>(base)};
    for (const Index length : lengths) list.push_back(static_cast<I>(list.back() + length));
    return list;
  }

 private:
  // Hard sums grow by pairs that cancel, and so stay hard.
  static void fill(Pairs<Real>& pairs, Index length, RaggedData data, std::mt19937_64& random) {
    std::normal_distribution<Real> normal;
    const auto next = [&] {
      return data == RaggedData::small_integers ? static_cast<Real>(random() % 7) - 3
                                                : normal(random);
    };
    while (static_cast<Index>(pairs.size()) + (data == RaggedData::hard ? 1 : 0) < length) {
      const int exponent = data == RaggedData::hard ? static_cast<int>(random() % 90) - 45 : 0;
      pairs.emplace_back(std::ldexp(next(), exponent), next());
      if (data == RaggedData::hard) pairs.emplace_back(-pairs.back().first, pairs.back().second);
    }
    pairs.resize(length);
    if (data == RaggedData::hard && random() % 2 == 0) {
      std::shuffle(pairs.begin(), pairs.end(), random);
    }
  }

  // Toward zero. A number outside a half's normal range gives just some half.
  static T cut(Real value) {
    if constexpr (sizeof(T) > 2) {
      return value;
    } else {
      const auto bits = bits_of(value);
      const std::uint32_t half =
          (bits >> 16U & 0x8000U) | (((bits >> 13U) - (112U << 10U)) & 0x7fffU);
      return {static_cast<std::uint16_t>(std::is_same_v<T, BFloat16> || value == 0 ? bits >> 16U
                                                                                   : half)};
    }
  }
};

// Each way of dividing the work has a shape here: few and many outputs, even and skewed lengths,
// and rows that are narrow, odd, whole packs or several tiles.
inline std::vector<RaggedShape> ragged_shapes() {
  const auto skewed = [](Index outputs, Index longest) {
    std::vector<Index> lengths;
    for (Index j = 0; j < outputs; ++j) lengths.push_back(j % 7 == 3 ? 0 : longest / (j + 1));
    std::rotate(lengths.begin(), lengths.begin() + outputs / 3, lengths.end());
    return lengths;
  };
  using Lengths = std::vector<Index>;
  std::vector<RaggedShape> shapes{{{}},
                                  {{0, 0, 0}},
                                  {{0, 0}, 20},
                                  {{1}},
                                  {{70'001}},
                                  {Lengths(5, 300)},
                                  {Lengths(5000, 3)},
                                  {Lengths(700, 47)},
                                  {Lengths(40, 1025)},
                                  {skewed(3000, 9000)},
                                  {skewed(900, 700), 2},
                                  {skewed(90, 700), 3},
                                  {skewed(60, 1500), 4},
                                  {skewed(400, 500), 8},
                                  {skewed(50, 900), 9},
                                  {skewed(50, 900), 16},
                                  {Lengths(20, 50), 20},
                                  {skewed(20, 300), 33},
                                  {skewed(9, 300), 260}};
  for (std::size_t s = 0, count = shapes.size(); s < count; ++s) {
    shapes.push_back(shapes[s]);
    shapes.back().has_y = true;
  }
  return shapes;
}

template <class Place, class T>
View<T> rows_in(Place& place, const std::vector<T>& values, Index width) {
  const auto size = static_cast<Index>(values.size());
  if (width == 1) return {place.put(values), size};
  return {place.put(values), size, 0, {size / width, width}, {width, 1}};
}

template <class T>
std::vector<T> rows_in_order(const std::vector<T>& rows, Index width,
                             const std::vector<Index>& order) {
  std::vector<T> moved;
  for (const Index k : order) {
    moved.insert(moved.end(), rows.begin() + k * width, rows.begin() + (k + 1) * width);
  }
  return moved;
}

inline std::vector<Index> shuffled_positions(Index count) {
  std::vector<Index> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::shuffle(order.begin(), order.end(), std::mt19937_64(count));
  return order;
}

template <class I, class Place, class T>
std::vector<Result<T>> scattered(Place& place, const RaggedCase<T>& given, bool exact, int base) {
  std::vector<I> sorted;
  for (Index j = 0; j < given.outputs(); ++j) {
    sorted.insert(sorted.end(), given.lengths[j], static_cast<I>(j + base));
  }
  const std::vector<Index> order = shuffled_positions(given.terms());
  const View<I> index = rows_in(place, rows_in_order(sorted, 1, order), 1);
  const View<T> x = rows_in(place, rows_in_order(given.x, given.width, order), given.width);
  const View<T> y = rows_in(place, rows_in_order(given.y, given.width, order), given.width);
  return place.template results<Result<T>>(given.expected.size(), [&](Result<T>* results) {
    if (given.has_y) return place.scatter_add(exact, x, y, index, base, results, given.outputs());
    place.scatter_add(exact, x, index, base, results, given.outputs());
  });
}

template <class I, class Place, class T>
std::vector<Result<T>> segmented(Place& place, const RaggedCase<T>& given, bool exact, int base) {
  const View<I> starts = rows_in(place, given.template starts<I>(base), 1);
  const View<T> x = rows_in(place, given.x, given.width), y = rows_in(place, given.y, given.width);
  return place.template results<Result<T>>(given.expected.size(), [&](Result<T>* results) {
    if (given.has_y) return place.segment_sum(exact, x, y, starts, base, results);
    place.segment_sum(exact, x, starts, base, results);
  });
}

// The matrix holds y, and each of its entries has a column of its own. So y must be one number for
// each term.
template <class I, class Place, class T>
std::vector<Result<T>> multiplied(Place& place, const RaggedCase<T>& given, bool exact, int base) {
  const std::vector<Index> order = shuffled_positions(given.terms());
  std::vector<I> columns(order.size());
  std::vector<T> values;
  for (Index k = 0; k < given.terms(); ++k) {
    columns[order[k]] = static_cast<I>(k + base);
    values.push_back(given.y[k * given.width]);
  }
  const CsrMatrix matrix{rows_in(place, values, 1), rows_in(place, columns, 1),
                         rows_in(place, given.template starts<I>(base), 1), base};
  const View<T> x = rows_in(place, rows_in_order(given.x, given.width, order), given.width);
  return place.template results<Result<T>>(
      given.expected.size(), [&](Result<T>* results) { place.spmv(exact, matrix, x, results); });
}

template <class Real>
testing::AssertionResult same_bits(const std::vector<Real>& got,
                                   const std::vector<Real>& expected) {
  for (std::size_t i = 0; i < expected.size(); ++i) {
    if (bits_of(got[i]) == bits_of(expected[i])) continue;
    return testing::AssertionFailure()
           << "result " << i << " is " << std::hexfloat << got[i] << ", not " << expected[i];
  }
  return testing::AssertionSuccess();
}

// Small integers leave the plain calls nothing to round.
template <class T, class Place>
void expect_right_on_every_shape(Place& place, RaggedData data, bool exact) {
  int seed = 0;
  for (const RaggedShape& shape : ragged_shapes()) {
    const RaggedCase<T> given(shape, data, ++seed);
    SCOPED_TRACE("shape " + std::to_string(seed));
    const auto expect_right = [&](auto integer, int base) {
      using I = decltype(integer);
      EXPECT_TRUE(same_bits(scattered<I>(place, given, exact, base), given.expected));
      EXPECT_TRUE(same_bits(segmented<I>(place, given, exact, base), given.expected));
      if (given.has_y && given.width > 1) return;
      EXPECT_TRUE(same_bits(multiplied<I>(place, given, exact, base), given.expected));
    };
    if (seed % 2 == 0) expect_right(std::int32_t{}, seed / 2 % 2);
    if (seed % 2 == 1) expect_right(std::int64_t{}, seed / 2 % 2);
  }
}

// Column-major rows that are read backwards, with one weight for each, and every second index.
template <class Place>
void expect_strides_are_followed(Place& place) {
  for (const Index width : {3, 12}) {
    std::vector<float> by_columns(4 * width);
    std::iota(by_columns.begin(), by_columns.end(), 0.0F);
    const View<float> x(place.put(by_columns), 4 * width, 3, {4, width}, {-1, 4});
    const View<float> y(place.put(std::vector<float>{1, 2, 4, 8}), 4, 0, {4, width}, {1, 0});
    const View<int> index(place.put(std::vector<int>{1, 9, 0, 9, 1, 9, 1}), 4, 2);
    std::vector<float> expected(2 * width);
    for (Index c = 0; c < width; ++c) {
      const auto at = [&](int row) { return static_cast<float>(4 * c + 3 - row); };
      expected[c] = 2 * at(1);
      expected[width + c] = at(0) + 4 * at(2) + 8 * at(3);
    }
    for (const bool exact : {false, true}) {
      const auto call = [&](float* to) { place.scatter_add(exact, x, y, index, 0, to, 2); };
      EXPECT_EQ(place.template results<float>(2 * width, call), expected);
    }
  }
}

// `expect_fault(count, call, words)` is the place's own idea of a fault that is reported.
template <class Place, class ExpectFault>
void expect_faults_are_reported(Place& place, const ExpectFault& expect_fault) {
  using List = std::vector<std::int64_t>;
  constexpr Index kTerms = 5000;
  for (const Index width : {1, 16}) {
    for (const bool exact : {false, true}) {
      const View<float> x = rows_in(place, std::vector<float>(kTerms * width, 1), width);
      const View<float> ones = rows_in(place, std::vector<float>(kTerms, 1), 1);
      const auto list = [&](const List& values) { return rows_in(place, values, 1); };
      for (const std::int64_t bad :
           {std::int64_t{0}, kTerms + 1, (std::int64_t{1} << 32) + 1, INT64_MIN}) {
        List index(kTerms, 1);
        index[4321] = index[4900] = bad;
        expect_fault(
            kTerms * width,
            [&](float* to) { place.scatter_add(exact, x, list(index), 1, to, kTerms); },
            "index at position 4321 ");
        const CsrMatrix matrix{ones, list(index), list({1, 3, kTerms + 1}), 1};
        expect_fault(
            2 * width, [&](float* to) { place.spmv(exact, matrix, x, to); },
            "column at position 4321 ");
      }
      for (const int base : {0, 1}) {
        for (const int bad : {base - 1, base + int{kTerms}, INT32_MIN, INT32_MAX}) {
          std::vector<int> columns(kTerms, base);
          columns[5] = columns[4900] = bad;
          const std::vector<int> starts{base, base + 7, base + int{kTerms}};
          const CsrMatrix matrix{ones, rows_in(place, columns, 1), rows_in(place, starts, 1), base};
          expect_fault(
              2 * width, [&](float* to) { place.spmv(exact, matrix, x, to); },
              "column at position 5 ");
        }
      }
      List overlapping(400, 0);
      for (std::size_t j = 1; j < overlapping.size(); j += 2) overlapping[j] = kTerms;
      for (const auto& [bad_starts, words] :
           {std::pair{List{-1, 5, 9}, "position 0 points outside"},
            std::pair{List{0, 5, kTerms + 1}, "position 2 points outside"},
            std::pair{List{0, 9, 5, 20}, "not sorted: that at position 2 "},
            std::pair{overlapping, "not sorted: that at position 2 "}}) {
        const View<std::int64_t> starts = list(bad_starts);
        expect_fault((starts.size() - 1) * width,
                     [&](float* to) { place.segment_sum(exact, x, starts, 0, to); }, words);
      }
    }
  }
}

}  // namespace dotbench::test
