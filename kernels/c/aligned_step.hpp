// The kernels load a complex number in one instruction, but C, Fortran and NumPy align it only to
// one of its parts. Such operands and results go through a copy.
#pragma once

#include <algorithm>
#include <cstdint>

#include "step.hpp"
#include "types.hpp"

namespace dotbench::c {

inline bool reads_y(const Step& step) {
  constexpr Routine kOfPairs[] = {Routine::dot,        Routine::dotc,        Routine::dot_rows,
                                  Routine::dotc_rows,  Routine::gather32,    Routine::gather64,
                                  Routine::cosine,     Routine::cosine_rows, Routine::sqdist,
                                  Routine::sqdist_rows};
  return std::count(std::begin(kOfPairs), std::end(kOfPairs), step.call) > 0;
}

inline bool is_aligned(const void* address, int type) {
  return (reinterpret_cast<std::uintptr_t>(address) & (size_of(type) - 1)) == 0;
}

// `copies` has allocate(bytes), and pack(to, first, layout, element_bytes), which puts the elements
// side by side.
template <class Copies>
Operand aligned_operand(const Operand& operand, int type, Copies& copies) {
  if (is_aligned(operand.buffer, type)) return operand;
  Operand dense = operand;
  dense.capacity = 1;
  dense.offset = 0;
  detail::Layout stored{operand.rank, {}, {}};
  for (int d = operand.rank - 1; d >= 0; --d) {
    if (operand.shape[d] == 0) return operand;
    const bool repeats = operand.strides[d] == 0;
    stored.shape[d] = repeats ? 1 : operand.shape[d];
    stored.strides[d] = operand.strides[d];
    dense.strides[d] = repeats ? 0 : dense.capacity;
    dense.capacity *= stored.shape[d];
  }
  const Index size = size_of(type);
  void* const copy = copies.allocate(dense.capacity * size);
  copies.pack(copy, static_cast<const char*>(operand.buffer) + operand.offset * size, stored, size);
  dense.buffer = copy;
  return dense;
}

template <class Copies, class Run>
void run_aligned(const Step& step, int type, int result_type, Copies&& copies, const Run& run) {
  if (is_aligned(step.x.buffer, type) && is_aligned(step.y.buffer, type) &&
      is_aligned(step.result, result_type)) {
    return run(step);
  }
  Step aligned = step;
  aligned.x = aligned_operand(step.x, type, copies);
  aligned.y = reads_y(step) ? aligned_operand(step.y, type, copies) : aligned.x;
  if (is_aligned(step.result, result_type)) return run(aligned);

  const Index size = size_of(result_type);
  aligned.result = copies.allocate(step.results * size);
  run(aligned);
  copies.pack(step.result, aligned.result, {1, {step.results}, {1}}, size);
}

}  // namespace dotbench::c
