#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "cublas_result.cuh"
#include "dotbench/core/exact_sum.hpp"
#include "dotbench/dotbench.h"
#include "dotbench/gpu/launch.cuh"
#include "types.hpp"

namespace dotbench::c {
namespace {

using detail::bit_cast;
using detail::Vector;

constexpr int kThreads = 256;

// cuBLAS passes over NaN as we do, but only for an element above zero.
template <class T, class Position>
__global__ void convert_position(const Index* ours, Vector<T> x, Position* theirs) {
  const T largest = x[*ours > 0 ? *ours - 1 : 0];  // A search that failed gives -1.
  bool is_zero = false;
  if constexpr (std::is_floating_point_v<T>) {
    is_zero = largest == 0;
  } else {
    is_zero = largest.re == 0 && largest.im == 0;
  }
  *theirs = static_cast<Position>(is_zero && *ours > 0 ? 1 : *ours);
}

template <class T, class Position>
void convert_position_in(const Step& step, Position* position, cudaStream_t stream) {
  detail::launch(convert_position<T, Position>, {1, 1}, detail::Start::in_turn, stream,
                 static_cast<const Index*>(step.result), detail::as_vector(step.x.view<T>()),
                 position);
}

template <class T>
__device__ std::uint16_t narrowed(std::uint32_t float_bits) {
  const float value = bit_cast<float>(float_bits);
  return std::is_same_v<T, Half> ? __half_as_ushort(__float2half_rn(value))
                                 : __bfloat16_as_ushort(__float2bfloat16_rn(value));
}

// The sum of x[i] * y[i], less a * b, with the right sign. The block's threads call it together.
template <class T>
__device__ double exact_excess(Vector<T> x, Vector<T> y, double a, double b) {
  __shared__ alignas(ExactSum<double>) char storage[sizeof(ExactSum<double>)];
  auto& total = *reinterpret_cast<ExactSum<double>*>(storage);
  ExactSum<double> own{};
  for (Index i = threadIdx.x; i < x.size; i += kThreads) {
    own.add(detail::widen(x[i]), detail::widen(y[i]));
  }
  if (threadIdx.x == 0) {
    own.add(-a, b);
    total = own;
  }
  for (unsigned turn = 1; turn < kThreads; ++turn) {
    __syncthreads();
    if (threadIdx.x == turn) total.merge(own);
  }
  __syncthreads();
  return total.round();
}

// A second rounding errs only where the first one landed halfway between two 16-bit numbers. That
// is rare, so one block then adds the terms again, to see on which side the exact result lies.
template <class T>
__global__ void narrow_number(const float* wide, Vector<T> x, Vector<T> y, bool exact, bool is_root,
                              T* narrow) {
  const float value = *wide;
  auto bits = bit_cast<std::uint32_t>(value);
  const bool halfway = value != 0 && isfinite(value) && bits % 2 == 0 &&
                       narrowed<T>(bits - 1) != narrowed<T>(bits + 1);
  if (exact && halfway) {
    const double excess = exact_excess(x, y, value, is_root ? value : 1);
    if (excess != 0) bits = (excess > 0) == (value > 0) ? bits + 1 : bits - 1;
  }
  if (threadIdx.x == 0) narrow->bits = narrowed<T>(bits);
}

template <class T>
void narrow_to(const Step& step, void* narrow, cudaStream_t stream) {
  detail::launch(narrow_number<T>, {1, step.exact ? kThreads : 1}, detail::Start::in_turn, stream,
                 static_cast<const float*>(step.result), detail::as_vector(step.x.view<T>()),
                 detail::as_vector(step.y.view<T>()), step.exact, step.call == Routine::nrm2,
                 static_cast<T*>(narrow));
}

}  // namespace

void convert_result(const Step& step, int type, int result_type, void* result,
                    cudaStream_t stream) {
  if (result_type == DOTBENCH_F16) return narrow_to<Half>(step, result, stream);
  if (result_type == DOTBENCH_BF16) return narrow_to<BFloat16>(step, result, stream);
  with_element(type, [&](auto element) {
    using T = decltype(element);
    if constexpr (sizeof(T) > sizeof(Half)) {
      if (result_type == DOTBENCH_I64) {
        return convert_position_in<T>(step, static_cast<std::int64_t*>(result), stream);
      }
      convert_position_in<T>(step, static_cast<std::int32_t*>(result), stream);
    }
  });
}

}  // namespace dotbench::c
