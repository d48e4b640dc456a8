// What the GPU's and the CPU's library share.
#pragma once

#include <stdexcept>

#include "variants/variant.hpp"

namespace dotbench::bench {

// The exact variants know the searches too, and say why they refuse them.
inline std::vector<Op> exact_ops() {
  return {Op::dot,  Op::dotc, Op::gather, Op::batched, Op::iamax, Op::iamin,
          Op::gemm, Op::sum,  Op::asum,   Op::nrm2,    Op::mean};
}

inline std::vector<Op> library_ops() {
  std::vector<Op> ops = exact_ops();
  ops.insert(ops.end(), {Op::var, Op::cosine, Op::sqdist});
  return ops;
}

[[noreturn]] inline void fail_without_call(const Call& call) {
  throw std::logic_error(std::string("no call is bound to ") + operation(call.op).name);
}

// Each callable forwards its arguments to a public call, which is compiled in a module. The
// device's `bind(Out{}, callable)` gives it x, any axis, a result of that type and its own
// arguments.
template <class T, class Bind, class Sum, class Asum, class Nrm2, class Mean>
Kernel::Run bind_sums(const Call& call, const Bind& bind, Sum sum, Asum asum, Nrm2 nrm2,
                      Mean mean) {
  if (call.op == Op::sum) return bind(Result<T>{}, sum);
  if (call.op == Op::asum) return bind(detail::RealOf<T>{}, asum);
  if (call.op == Op::nrm2) return bind(detail::RealOf<T>{}, nrm2);
  if (call.op == Op::mean) return bind(Result<T>{}, mean);
  fail_without_call(call);
}

// These two callables get y after x.
template <class T, class Bind, class Cosine, class Sqdist>
Kernel::Run bind_pairs(const Call& call, const Bind& bind, Cosine cosine, Sqdist sqdist) {
  const auto with_y = [&bind, y = call.y.view<T>()](auto reduce) {
    return bind(Result<T>{},
                [reduce, y](const View<T>& x, auto&&... rest) { return reduce(x, y, rest...); });
  };
  if (call.op == Op::cosine) return with_y(cosine);
  if (call.op == Op::sqdist) return with_y(sqdist);
  fail_without_call(call);
}

inline bool adds_in_double(const Call& call) {
  return call.op == Op::nrm2 || call.op == Op::var || call.op == Op::cosine;
}

// The squares of a variance are too large by a factor that depends on its centre.
inline ErrorModel plain_elements_model(const Call& call, Index depth) {
  const Scalar result = natural_scalar(call.type);
  if (call.op == Op::var) {
    const Index of_floats = std::max(2 * depth, std::min<Index>(call.x.layout.size(), 1 << 24));
    depth = (depth + 64) * (result == Scalar::f64 ? 16 : of_floats);
  }
  return {adds_in_double(call) ? Scalar::f64 : result, result, Summation::chain, depth};
}

inline ErrorModel exact_model(const Call& call) {
  return {Scalar::f64, natural_scalar(call.type), Summation::correctly_rounded};
}

}  // namespace dotbench::bench
