#include "moderate_range.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <limits>

#include "dotbench/cpu/machine.hpp"
#include "types.hpp"

namespace dotbench::c {
namespace {

// Compares bits, with no branch, so that the loop vectorises.
template <class Real, class AddressOf>
bool are_moderate(Index count, const AddressOf& address_of) {
  using F = detail::Format<Real>;
  using Bits = typename F::Bits;
  constexpr Bits kOne = F::kSpecialField / 2 * F::kHiddenBit;
  constexpr Bits kReach = (std::numeric_limits<Real>::max_exponent / 4 - 1) * F::kHiddenBit;
  return detail::host::with_widest_vectors([&] {
    Bits extreme = 0;
    for (Index i = 0; i < count; ++i) {
      Bits size = 0;
      std::memcpy(&size, address_of(i), sizeof size);
      size &= ~F::kSignBit;
      extreme |= size - (kOne - kReach) > 2 * kReach ? size : 0;
    }
    return extreme == 0;
  });
}

}  // namespace

bool has_moderate_range(const Operand& vector, int type) {
  return with_element(type, [&](auto element) {
    using T = decltype(element);
    using Real = detail::RealOf<T>;
    constexpr Index kParts = detail::kParts<T>;
    const auto* lowest = static_cast<const char*>(vector.buffer);
    const Index step = std::abs(vector.strides[0]);
    const Index count =
        kParts * (step == 0 ? std::min<Index>(vector.shape[0], 1) : vector.shape[0]);
    if (sizeof(T) < sizeof(Real)) return false;  // BLAS has no 16-bit types.
    if (step <= 1)
      return are_moderate<Real>(count, [=](Index i) { return lowest + i * sizeof(Real); });
    return are_moderate<Real>(count, [=](Index i) {
      return lowest + (i / kParts * step * kParts + i % kParts) * sizeof(Real);
    });
  });
}

}  // namespace dotbench::c
