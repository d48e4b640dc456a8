// Each operation as the terms that it hands to a `method`, such as Tuned or Exact, which is called
// as method(terms, threads). One that also takes a tile is given a short dense dot as that.
#pragma once

#include <cstdint>
#include <type_traits>

#include "dotbench/core/merge_dimensions.hpp"
#include "dotbench/cpu/lanes.hpp"

namespace dotbench::detail::host {

template <class Method, class T>
using ResultOf = std::invoke_result_t<const Method&, const Terms<T>&, int>;

template <class Method, class T>
ResultOf<Method, T> dot_of_views(const Method& method, const View<T>& x, const View<T>& y,
                                 bool conjugate, int threads) {
  const auto add = [&](const View<T>& left, const View<T>& right) {
    const ViewLoader<T> load_x(left);
    const ViewLoader<T> load_y(right);
    return method(Terms<T>{load_x, &load_y, left.size(), conjugate}, threads);
  };
  check_dot(x.layout(), y.layout());
  if (x.layout().rank == 1 && x.layout().strides[0] > 0) return add(x, y);  // Nothing to merge.
  const auto merged = merge_dimensions(x, y);
  return add(merged.first, merged.second);
}

// Inline, and with copies for the general case, so that a short dot never has to store its views.
template <class Method, class T>
[[gnu::always_inline]] inline ResultOf<Method, T> dot(const Method& method, const View<T>& x,
                                                      const View<T>& y, bool conjugate,
                                                      int threads) {
  if constexpr (std::is_invocable_v<const Method&, Tile<T>>) {
    const auto is_dense = [](const Layout& of) { return of.rank == 1 && of.strides[0] == 1; };
    const Index size = x.layout().shape[0];
    if (is_dense(x.layout()) && is_dense(y.layout()) && size == y.layout().shape[0] &&
        size <= kDenseTileSize<T>) {
      return method(Tile<T>{x.data(), y.data(), size, 0, conjugate});
    }
  }
  return dot_of_views(method, View<T>(x), View<T>(y), conjugate, threads);
}

template <class Method, class T, class Integer>
ResultOf<Method, T> gather(const Method& method, const View<T>& x, const View<T>& y,
                           const View<Integer>& index, Index base, int threads) {
  static_assert(std::is_same_v<Integer, std::int32_t> || std::is_same_v<Integer, std::int64_t>,
                "indices are std::int32_t or std::int64_t");
  check_gather(x.layout(), y.layout(), index.layout(), base);
  const ViewLoader<T> load_x(x);
  const GatherLoader<T, Integer> load_y(y, index, base);
  const auto result = method(Terms<T>{load_x, &load_y, x.size()}, threads);
  load_y.throw_if_out_of_range();
  return result;
}

template <bool kLargest, class T>
Index extreme(const View<T>& x, int threads) {
  require_rank("x", x.layout(), 1);
  if (x.size() == 0) return 0;
  const ViewLoader<T> load_x(x);
  Index position = 0;
  reduce<Extreme<T, kLargest>>(Terms<T>{load_x, nullptr, x.size()}, threads).finish(position);
  return position;
}

}  // namespace dotbench::detail::host
