// Binds a ragged operation to the library's public calls, on either device.
#pragma once

#include "dotbench/ragged/operands.hpp"
#include "variants/ragged.hpp"

namespace dotbench::bench {

// Each of the three callables forwards its arguments to a public call, and adds the device's own.
template <class Scatter, class Segments, class Spmv>
Kernel::Run bind_ragged(const Call& call, Scatter scatter, Segments segments, Spmv spmv) {
  const auto bind = [&](auto element, auto integer) -> Kernel::Run {
    using T = decltype(element);
    using I = decltype(integer);
    using R = Result<T>;
    const View<T> x = call.x.view<T>();
    const View<T> y = call.y.view<T>();
    const Index base = call.index.base;
    const Index outputs = call.index.outputs;
    const View<I> index(static_cast<const I*>(call.index.data), row_count(call));
    const View<I> starts(static_cast<const I*>(call.index.starts), outputs + 1);
    switch (call.op) {
      case Op::scatter:
        return [=](void* to) { scatter(x, index, base, static_cast<R*>(to), outputs); };
      case Op::scatter_with_y:
        return [=](void* to) { scatter(x, y, index, base, static_cast<R*>(to), outputs); };
      case Op::segments:
        return [=](void* to) { segments(x, starts, base, static_cast<R*>(to)); };
      case Op::segments_with_y:
        return [=](void* to) { segments(x, y, starts, base, static_cast<R*>(to)); };
      default:
        return [=](void* to) {
          spmv(CsrMatrix<T, I>{x, index, starts, base}, y, static_cast<R*>(to));
        };
    }
  };
  return with_index_type(call, [&](auto integer) {
    if (call.type == Type::f16) return bind(Half{}, integer);
    if (call.type == Type::bf16) return bind(BFloat16{}, integer);
    return call.type == Type::f32 ? bind(float{}, integer) : bind(double{}, integer);
  });
}

inline ErrorModel ragged_model(const Call& call, bool is_exact) {
  const Scalar result = natural_scalar(call.type);
  if (is_exact) return {Scalar::f64, result, Summation::correctly_rounded};
  return {result, result};
}

}  // namespace dotbench::bench
