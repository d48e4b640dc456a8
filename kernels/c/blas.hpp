// Calls in BLAS's terms: a length and increments, and floating-point flags that a program can see.
#pragma once

#include "dotbench/dotbench.h"
#include "drop_in.hpp"

namespace dotbench::c {

// As dotbench_blas().
void blas(const BlasCall& call, void* result, const dotbench_options& options);
// As dotbench_detail_blas(), whose `may_differ` it returns.
bool blas_without_flags(const BlasCall& call, void* result, const dotbench_options& options);
// As dotbench_detail_cublas().
void cublas(const CublasCall& call);

}  // namespace dotbench::c
