// Inputs and answers for the sums and norms, shared by the host's and the GPU's tests.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <random>
#include <vector>

#include "dotbench/core/view.hpp"
#include "support/hard_sums.hpp"

namespace dotbench::test {

inline constexpr Index kBufferSize = 400000;
inline constexpr std::uint16_t kSmallHalves[] = {0, 0x3c00, 0xbc00, 0x4000, 0xc200, 0x4400, 0xc400};

// From -4 to 4, so that no order of addition rounds, and the plain calls are exact too.
template <class T>
std::vector<T> small_integers() {
  std::mt19937 random(11);
  const auto next = [&] {
    return static_cast<detail::RealOf<T>>(static_cast<int>(random() % 9) - 4);
  };
  std::vector<T> values(kBufferSize);
  for (T& value : values) {
    if constexpr (detail::kIsComplex<T>) {
      value = {next(), next()};
    } else if constexpr (std::is_same_v<T, Half>) {
      value = {kSmallHalves[random() % 7]};
    } else if constexpr (std::is_same_v<T, BFloat16>) {
      value = {static_cast<std::uint16_t>(bits_of(next()) >> 16U)};
    } else {
      value = next();
    }
  }
  return values;
}

// Between them they reach every source, and every way of sharing rows among threads.
template <class T>
std::vector<View<T>> views_into(const T* buffer) {
  const auto view = [&](Index offset, std::initializer_list<Index> shape,
                        std::initializer_list<Index> strides) {
    return View<T>(buffer, kBufferSize, offset, shape, strides);
  };
  return {view(0, {0}, {1}),
          view(5, {1}, {1}),
          view(1, {77}, {1}),
          view(3, {4099}, {1}),
          view(1, {399001}, {1}),
          view(390000, {130001}, {-3}),
          view(9, {5000}, {0}),
          view(0, {3, 0}, {7, 1}),
          view(0, {3, 120000}, {120000, 1}),
          view(1, {301, 517}, {520, 1}),
          view(0, {20001, 16}, {1, 20001}),
          view(9000, {9, 1, 130}, {-1000, 5, 2}),
          view(100, {5, 6, 7, 33}, {1, 3000, -11, 80})};
}

// Complex results as two numbers each.
template <class Out>
std::vector<double> numbers_in(const std::vector<Out>& results) {
  std::vector<double> numbers;
  for (const Out& result : results) {
    if constexpr (detail::kIsComplex<Out>) {
      numbers.insert(numbers.end(), {result.re, result.im});
    } else {
      numbers.push_back(result);
    }
  }
  return numbers;
}

template <class T>
Index result_count(const View<T>& x, std::optional<int> axis) {
  Index count = 1;
  for (int d = 0; axis && d < x.layout().rank; ++d) count *= d == *axis ? 1 : x.layout().shape[d];
  return count;
}

struct Totals {
  std::vector<double> sums, asums, norms;
};

// Of small integers, by one loop over the elements. The norms are rounded to Real.
template <class Real, class T>
Totals expected_totals(const View<T>& x, std::optional<int> axis) {
  constexpr int kParts = detail::kParts<T>;
  const detail::Layout& layout = x.layout();
  const std::vector<double> zeros(result_count(x, axis));
  Totals totals{std::vector<double>(kParts * zeros.size()), zeros, zeros};
  Index inner = 1;
  for (int d = axis.value_or(layout.rank) + 1; d < layout.rank; ++d) inner *= layout.shape[d];
  for (Index i = 0; i < x.size(); ++i) {
    const Index at = axis ? i / inner / layout.shape[*axis] * inner + i % inner : 0;
    const T element = x.data()[layout.offset_of(i)];
    for (int p = 0; p < kParts; ++p) {
      double number = 0;
      if constexpr (kParts == 2) {
        number = p == 0 ? element.re : element.im;
      } else {
        number = detail::widen(element);
      }
      totals.sums[kParts * at + p] += number;
      totals.asums[at] += std::fabs(number);
      totals.norms[at] += number * number;
    }
  }
  for (double& norm : totals.norms) norm = std::sqrt(static_cast<Real>(norm));
  return totals;
}

// The rounded products of a hard dot, which keep its ties and its cancellation.
template <class Real>
std::vector<Real> hard_values(HardSums<Real>& sums) {
  std::vector<Real> values;
  for (const auto& [x, y] : sums.next()) values.push_back(x * y);
  return values;
}

template <class Out, class Real>
Out fixed_point_sum(const std::vector<Real>& values, bool magnitudes = false) {
  ExactSum<Out> sum{};
  for (const Real value : values) sum.add(magnitudes ? std::fabs(value) : value, 1);
  return sum.round();
}

// Every exponent at which 3, 4 and 5 are all representable.
template <class Real>
std::vector<int> exponents_of_3_4_5() {
  using Limits = std::numeric_limits<Real>;
  std::vector<int> exponents;
  for (int e = Limits::min_exponent - Limits::digits; e <= Limits::max_exponent - 3; ++e) {
    exponents.push_back(e);
  }
  return exponents;
}

}  // namespace dotbench::test
