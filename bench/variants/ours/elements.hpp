// What the GPU's and the CPU's sum, asum and nrm2 share.
#pragma once

#include <type_traits>

#include "dotbench/core/summands.hpp"
#include "variants/variant.hpp"

namespace dotbench::bench {

// Calls `visit(summand, View<T>, Out{})`, with the library's summand as a constant and the usual
// type of the result.
template <class Visitor>
Kernel with_summand(const Call& call, const Visitor& visit) {
  return with_element_type(call.type, [&](auto element) -> Kernel {
    using T = decltype(element);
    using Named = detail::Summand;
    const View<T> x = call.x.view<T>();
    switch (operation(call.op).summand) {
      case Summand::magnitude:
        return visit(std::integral_constant<Named, Named::magnitude>{}, x, detail::RealOf<T>{});
      case Summand::square:
        return visit(std::integral_constant<Named, Named::square>{}, x, detail::RealOf<T>{});
      default:
        return visit(std::integral_constant<Named, Named::value>{}, x, Result<T>{});
    }
  });
}

// The library adds squares in double.
inline ErrorModel plain_elements_model(const Call& call, Index depth) {
  const Scalar result = natural_scalar(call.type);
  return {operation(call.op).takes_root() ? Scalar::f64 : result, result, Summation::chain, depth};
}

inline ErrorModel exact_model(const Call& call) {
  return {Scalar::f64, natural_scalar(call.type), Summation::correctly_rounded};
}

}  // namespace dotbench::bench
