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
