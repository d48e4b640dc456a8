#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <limits>

namespace dotbench::preload {

// The largest of the parts' bits without their signs, counted from infinity's: negative if all are
// finite, and positive if one is NaN. Bits, unlike numbers, raise no floating-point flag.
template <class SignedBits>
SignedBits beyond_infinity(SignedBits infinity, const void* result, int parts) {
  constexpr SignedBits kSize = std::numeric_limits<SignedBits>::max();
  SignedBits bits[2] = {};
  std::memcpy(bits, result, parts * sizeof(SignedBits));
  return std::max(bits[0] & kSize, bits[1] & kSize) - infinity;
}

inline constexpr std::int32_t kFloatInfinity = 0x7f800000;
inline constexpr std::int64_t kDoubleInfinity = 0x7ff0000000000000;

}  // namespace dotbench::preload
