#include <dotbench/dotbench.h>
#include <gtest/gtest.h>

#include "dots.hpp"

Dot make_dot(bool exact) {
  return [exact](cudaStream_t stream, int n, const float* x, const float* y, float* result) {
    const dotbench_options options{exact, DOTBENCH_GPU, 0, DOTBENCH_CURRENT_GPU, stream};
    EXPECT_EQ(dotbench_blas(DOTBENCH_DOT, DOTBENCH_F32, n, x, 1, y, 1, result, &options),
              DOTBENCH_OK)
        << dotbench_last_error();
  };
}
