// What the GPU's and the CPU's library share.
#pragma once

#include <stdexcept>

#include "variants/variant.hpp"

namespace dotbench::bench {

// The exact variants know the searches too, and say why they refuse them.
inline std::vector<Op> exact_ops() {
  return {Op::dot,   Op::dotc, Op::gather, Op::batched, Op::iamax,
          Op::iamin, Op::gemm, Op::sum,    Op::asum,    Op::nrm2};
}

inline std::vector<Op> library_ops() {
  std::vector<Op> ops = exact_ops();
  ops.push_back(Op::mean);
  return ops;
}

[[noreturn]] inline void fail_without_call(const Call& call) {
  throw std::logic_error(std::string("no call is bound to ") + operation(call.op).name);
}

// The library adds squares in double.
inline ErrorModel plain_elements_model(const Call& call, Index depth) {
  const Scalar result = natural_scalar(call.type);
  return {call.op == Op::nrm2 ? Scalar::f64 : result, result, Summation::chain, depth};
}

inline ErrorModel exact_model(const Call& call) {
  return {Scalar::f64, natural_scalar(call.type), Summation::correctly_rounded};
}

}  // namespace dotbench::bench
