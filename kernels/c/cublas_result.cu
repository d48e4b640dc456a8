#include "cublas_result.cuh"
#include "dotbench/dotbench.h"
#include "dotbench/gpu/launch.cuh"
#include "narrow.hpp"
#include "types.hpp"

namespace dotbench::c {
namespace {

using detail::Vector;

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

}  // namespace

void convert_result(const Step& step, int operation, int type, int result_type, void* result,
                    cudaStream_t stream) {
  if (result_type == DOTBENCH_F16 || result_type == DOTBENCH_BF16) {
    return launch_narrowing(Narrowing(step, operation, type, result, result_type), stream);
  }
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
