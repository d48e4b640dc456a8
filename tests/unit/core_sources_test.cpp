// Plays every thread of a launch on the host. Each element holds its own address, so the terms show
// exactly what was read.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <tuple>
#include <vector>

#include "dotbench/core/rows.hpp"
#include "dotbench/core/sources.hpp"

namespace dotbench::detail {
namespace {

using Visit = std::tuple<Index, float, float>;  // Position, x and y.
using Visits = std::vector<Visit>;

constexpr Index kCapacity = 1 << 16;
constexpr GpuTraits kH100{90, 132};

const float* addresses() {
  static const std::vector<Complex<double>> aligned = [] {
    std::vector<Complex<double>> storage(kCapacity / 4);
    std::vector<float> values(kCapacity);
    std::iota(values.begin(), values.end(), 0.0F);
    memcpy(storage.data(), values.data(), sizeof(float) * kCapacity);
    return storage;
  }();
  return reinterpret_cast<const float*>(aligned.data());
}

Visits expected_visits(const View<float>& x, const View<float>& y) {
  const auto address = [](const View<float>& view, Index i) {
    return static_cast<float>(view.data() + view.layout().offset_of(i) - addresses());
  };
  Visits visits;
  for (Index i = 0; i < x.size(); ++i) visits.emplace_back(i, address(x, i), address(y, i));
  return visits;
}

template <int kInFlight = kMostInFlight, class Source>
Visits play(const Source& source, int groups, int width, int depth) {
  Visits visits;
  for (int rank = 0; rank < groups * width; ++rank) {
    const std::size_t before = visits.size();
    source.template for_each<kInFlight>(
        {rank % width, width, rank / width, groups, depth}, [&](const Term<float>& term) {
          // A gather pads its last batch with zeros, which round nothing.
          const bool padding = term.position >= source.size() && term.x == 0 && term.y == 0;
          if (!padding) visits.emplace_back(term.position, term.x, term.y);
        });
    // The error bounds rest on this.
    EXPECT_LE(visits.size() - before, source.share(Index{groups} * width));
  }
  std::sort(visits.begin(), visits.end());
  return visits;
}

Visits in_any_order(Visits visits) {
  for (Visit& visit : visits) std::get<0>(visit) = 0;
  std::sort(visits.begin(), visits.end());
  return visits;
}

template <class Source>
void expect_each_once(const Source& source, const View<float>& x, const View<float>& y,
                      int groups) {
  const Visits expected = expected_visits(x, y);
  EXPECT_EQ(source.size(), x.size());
  EXPECT_EQ(play(source, groups, 32, depth_for(source.demand().items, {groups, 32})), expected);
  EXPECT_EQ(play<1>(source, groups, 64, 1), expected);
}

TEST(Sources, ReadEachElementOnceAtEveryLengthAndAlignment) {
  for (Index n = 0; n <= 2100; ++n) {
    const View x(addresses() + n % 4, n);
    const View y(addresses() + 4096 + (n / 4 % 2 == 0 ? n : n / 8) % 4, n);
    const int groups = static_cast<int>(1 + n % 3);
    const auto check = [&](const auto& source) { expect_each_once(source, x, y, groups); };
    with_source(x, y, false, check);
    // Short rows of a batch are packed too.
    if (Packs<float>::suits(x, y)) check(Packs<float>(x, y, false));
    ASSERT_FALSE(HasFailure()) << "n = " << n;
  }
}

TEST(Sources, ReadEachElementOnceAtAnyStrides) {
  std::mt19937 random(5);
  for (int trial = 0; trial < 500; ++trial) {
    // Around the ends of whole spans, where the bounds checks begin.
    const auto n = static_cast<Index>(512 * (1 + random() % 8) + random() % 67) - 33;
    const auto vector = [&] {
      return View(addresses() + kCapacity / 2, n, static_cast<Index>(random() % 11) - 5);
    };
    const View x = vector();
    const View y = vector();
    expect_each_once(Strided<float>(x, y, false), x, y, static_cast<int>(1 + random() % 12));
    ASSERT_FALSE(HasFailure()) << "trial " << trial;
  }
}

TEST(Sources, ReadRandomViewsBeforeAndAfterMerging) {
  std::mt19937 random(4);
  for (int trial = 0; trial < 2000; ++trial) {
    Layout x_layout;
    x_layout.rank = static_cast<int>(1 + random() % 4);
    Layout y_layout = x_layout;
    Index dense = 1;
    for (int d = x_layout.rank - 1; d >= 0; --d) {
      x_layout.shape[d] = y_layout.shape[d] = static_cast<Index>(random() % (d == 0 ? 20 : 7));
      const auto stride = [&] {
        const Index choices[] = {dense, dense, -dense, 0, static_cast<Index>(random() % 99) - 49};
        return choices[random() % 5];
      };
      x_layout.strides[d] = stride();
      y_layout.strides[d] = stride();
      dense *= x_layout.shape[d];
    }
    const View x(addresses() + kCapacity / 2, x_layout);
    const View y(addresses() + kCapacity / 2, y_layout);
    const Visits expected = expected_visits(x, y);
    ASSERT_EQ(play(Tiles<float>(x, y, false), 2, 32, 1), expected) << "trial " << trial;
    const auto [x_merged, y_merged] = merge_dimensions(x, y);
    ASSERT_EQ(in_any_order(expected_visits(x_merged, y_merged)), in_any_order(expected))
        << "trial " << trial;
  }
}

TEST(Sources, BatchesOfEveryShapeReadTheirOwnRows) {
  for (const Index length : {0, 1, 3, 16, 17, 130, 1024, 9001}) {
    for (const Index lead : {0, 1}) {
      for (const Index step : {Index{0}, length, (length + 7) / 4 * 4}) {
        const View x(addresses(), kCapacity, lead, {3, length}, {step, 1});
        const View y(addresses(), kCapacity, lead, {3, length}, {0, 1});
        with_row_sources(batch_rows(x, y), kH100, [&](const auto& rows) {
          EXPECT_EQ(play(rows[2], rows.plan.splits, rows.plan.team, kMostInFlight),
                    expected_visits({x.data() + 2 * step, length}, {y.data(), length}))
              << length << " elements, " << step << " apart, from " << lead;
        });
      }
    }
  }
}

// Plays every thread of the planned launch, and returns what each row got.
template <class Source, class Loads>
std::vector<Visits> play_columns(const ColumnSources<Source, Loads>& rows, Index count) {
  const Shape shape = rows.shape();
  EXPECT_LE(shape.threads, kMaxThreads);
  EXPECT_LE(rows.plan.across * rows.collectors(), kMostPartials);
  if (rows.plan.splits > 1) {
    EXPECT_LE(shape.blocks * rows.plan.across * Loads::kWidth, kSlots);
  }
  const Index share = rows.first.share(Index{rows.plan.team} * rows.plan.splits);
  std::vector<Visits> visits(count);
  for (int rank = 0; rank < shape.blocks * shape.threads; ++rank) {
    const ColumnPlace place = rows.place_of(rank / shape.threads, rank % shape.threads);
    const Bundle bundle = rows.bundle(place.tile, place.lane);
    Index terms = 0;
    rows.loads.template for_each<2 * kMostInFlight>(
        bundle, place.slice, [&](int k, const Term<float>& term) {
          if (k >= bundle.rows || (term.position >= rows.first.size() && term.x == 0)) return;
          visits.at(bundle.first_row + k).emplace_back(term.position, term.x, term.y);
          terms += k == 0 ? 1 : 0;
        });
    EXPECT_LE(terms, share);
  }
  for (Visits& row : visits) std::sort(row.begin(), row.end());
  return visits;
}

template <class Source>
std::vector<Visits> play_columns(const RowSources<Source>& /*rows*/, Index /*count*/) {
  return {};
}

TEST(Sources, AWideTileIsOneBlockOfTheUsualSize) {
  for (const int multiprocessors : {1, 14, 132, 500}) {
    for (Index bundles = 1; bundles < 3000000; bundles += bundles / 4 + 1) {
      for (Index steps = 0; steps < 3000000; steps += steps / 4 + 1) {
        const ColumnPlan plan = plan_columns({90, multiprocessors}, bundles, 4, steps);
        if (!plan.is_wide() && plan.team > 1) continue;
        ASSERT_EQ(plan.across * plan.team, kBlockThreads) << bundles << " x " << steps;
        ASSERT_EQ(plan.splits, 1) << bundles << " x " << steps;
      }
    }
  }
}

TEST(Sources, InterleavedRowsAreReadInBundles) {
  for (const auto& [count, length] :
       {std::pair<Index, Index>{2, 2}, {3, 9001}, {8, 7000}, {70, 900}, {1001, 33}, {20000, 3}}) {
    for (const Index lead : {0, 1}) {
      const View x(addresses(), kCapacity, lead, {count, length}, {1, count});
      const View y(addresses(), kCapacity, 5, {count, length}, {0, 2});
      const std::vector<Visits> visits =
          with_row_sources(batch_rows(x, y), kH100,
                           [count = count](const auto& rows) { return play_columns(rows, count); });
      ASSERT_EQ(visits.size(), count);
      for (Index row = 0; row < count; ++row) {
        ASSERT_EQ(visits[row],
                  expected_visits({x.data() + row, length, count}, {y.data(), length, 2}))
            << "row " << row << " of " << count << ", from " << lead;
      }
    }
  }
}

TEST(Sources, InterleavedRowsOfBothOperandsAreReadInBundles) {
  for (const auto& [count, length] : {std::pair<Index, Index>{3, 9001}, {8, 4000}, {1001, 31}}) {
    for (const auto& [lead, across] : {std::pair<Index, Index>{4, 1}, {5, 1}, {4, 2}}) {
      const View x(addresses(), kCapacity, 0, {count, length}, {1, count});
      const View y(addresses(), kCapacity, lead, {count, length}, {across, across * count});
      const std::vector<Visits> visits =
          with_row_sources(batch_rows(x, y), kH100,
                           [count = count](const auto& rows) { return play_columns(rows, count); });
      ASSERT_EQ(visits.size(), count);
      for (Index row = 0; row < count; ++row) {
        ASSERT_EQ(visits[row], expected_visits({x.data() + row, length, count},
                                               {y.data() + row * across, length, across * count}))
            << "row " << row << " of " << count << ", from " << lead << ", " << across << " apart";
      }
    }
  }
}

TEST(Sources, AGatherReportsTheFirstIndexOutOfRangeAndDoesNotFollowIt) {
  const std::int64_t index[] = {3, 1, INT64_MIN, 3, 4, 0};
  unsigned long long bad = 0;
  const Gathered<float, std::int64_t> source{
      {addresses(), 6, 1}, {addresses() + 10, 3, 2}, {index, 6, 1}, 1, &bad};
  const Visits visits = play(source, 1, 2, 1);
  EXPECT_EQ(~bad, 2U);
  EXPECT_EQ(visits[0], Visit(0, 0, 14));
  EXPECT_EQ(visits[1], Visit(1, 1, 10));
  for (const int outside : {2, 4, 5}) EXPECT_TRUE(std::isnan(std::get<2>(visits[outside])));
}

}  // namespace
}  // namespace dotbench::detail
