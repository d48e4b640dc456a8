// Reduces short dense lines one after another, in so few lanes that their fold costs little.
#pragma once

#include <type_traits>

#include "dotbench/cpu/line_group.hpp"
#include "dotbench/cpu/line_rules.hpp"

namespace dotbench::detail::host {

// A short line has at least as many terms as lanes.
template <class T>
inline constexpr int kShortLanes = 64 / sizeof(Result<T>);
inline constexpr int kLongestShortChain = 32;
template <class T>
inline constexpr Index kLongestShortLine = Index{kLongestShortChain} * kShortLanes<T>;

// The kCount elements before `end`, with zeros in place of all but the last `kept`.
template <int kCount, class T>
inline void copy_last(const T* end, int kept, T* to) {
  using Bits = typename Format<RealOf<T>>::Bits;
  const auto* from = reinterpret_cast<const RealOf<T>*>(end - kCount);
  const auto first_kept = std::make_signed_t<Bits>{kParts<T>} * (kCount - kept);
  for_lanes<kParts<T> * kCount>([&](int i) {
    const Bits mask = Bits{0} - Bits{i >= first_kept};
    reinterpret_cast<RealOf<T>*>(to)[i] = bit_cast<RealOf<T>>(bit_cast<Bits>(from[i]) & mask);
  });
}

// Leaves the sums in the first kKept lanes.
template <class Rule, int kKept, class T>
[[gnu::always_inline]] inline auto add_in_short_lanes(const T* x, const T* y, int length) {
  constexpr int kCount = kShortLanes<T>;
  Lanes<typename Rule::Part, kCount> lanes;
  clear(lanes);
  const auto add = [&](const T* of_x, const T* of_y) DOTBENCH_INLINE_LAMBDA {
    for_lanes<kCount>([&](int lane) {
      auto part = lanes.get(lane);
      Rule::add(part, of_x[lane], of_y[lane]);
      lanes.set(lane, part);
    });
  };
  int at = 0;
  for (; at + kCount <= length; at += kCount) add(x + at, y + at);
  if (at < length) {
    T last_x[kCount];
    T last_y[kCount];
    copy_last<kCount>(x + length, length - at, last_x);
    copy_last<kCount>(y + length, length - at, last_y);
    add(last_x, last_y);
  }
  fold<kKept, kCount>(lanes);
  return lanes;
}

template <class Rule, class T>
[[gnu::always_inline]] inline typename Rule::Part add_short_line(const T* x, const T* y,
                                                                 int length) {
  using Output = typename Rule::Output;
  if constexpr (kIsComplex<T> && kIsComplex<Output> && !Rule::kReadsY && !Rule::kIsExact &&
                !kIsAdapted<typename Rule::Part>) {
    // A plain sum need not pick the parts apart: the even lanes get the real ones.
    using Sum = std::remove_extent_t<decltype(Rule::Part::parts)>;
    using OfReals = ElementRule<Summand::value, DotOf<RealOf<Output>, Sum>>;
    const auto* reals = reinterpret_cast<const RealOf<T>*>(x);
    const auto lanes = add_in_short_lanes<OfReals, 2>(reals, reals, 2 * length);
    return {{lanes.get(0).parts[0], lanes.get(1).parts[0]}};
  } else {
    return add_in_short_lanes<Rule, 1>(x, y, length).get(0);
  }
}

template <class Rule, class T>
[[gnu::noinline]] void reduce_short_lines(const Rule& rule,
                                          const LineGroup<T, typename Rule::Output>& group,
                                          DeclinedLines& declined) {
  using Reader = ReaderOf<Rule, T>;
  const auto length = static_cast<int>(group.x.line.shape[0]);
  const int at_once = Reader::kMostElements / length;
  if (!suits_this_thread<Rule>()) return declined.add_all(group.count);
  Reader readers[Rule::kReadsY ? 2 : 1];
  for (int first = 0; first < group.count; first += at_once) {
    const int count = smaller(at_once, group.count - first);
    const auto read = [&](Reader& reader, const GroupOperand<T>& from) {
      return reader.read(from.first + first * from.line_step, count, from.line_step, length,
                         from.line.strides[0]);
    };
    const auto x = read(readers[0], group.x);
    const auto y = Rule::kReadsY ? read(readers[Rule::kReadsY], group.y) : x;
    auto* const results = group.results + first * group.result_step;
    const Index step = group.result_step;
    with_vectors([=, &declined] {
      for (int line = 0; line < count; ++line) {
        const auto total = Rule::total_of(add_short_line<Rule>(x[line], y[line], length), length);
        if (!rule.finish(total, results[line * step])) declined.add(first + line);
      }
    });
  }
}

}  // namespace dotbench::detail::host
