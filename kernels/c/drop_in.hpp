// What libdotbench_preload.so hands to libdotbench.so. The two are installed together, so none of
// this is public.
#pragma once

#include <cstdint>

#include "dotbench/dotbench.h"

namespace dotbench::c {

// The arguments of dotbench_blas().
struct BlasCall {
  int operation;
  int type;
  std::int64_t n;
  const void* x;
  std::int64_t incx;
  const void* y;
  std::int64_t incy;
};

struct CublasCall {
  BlasCall blas;
  void* result;
  int result_type;      // Also a 16-bit type, or DOTBENCH_I32.
  bool result_on_host;  // The call then waits for it.
  bool exact;
  void* stream;
};

}  // namespace dotbench::c

// As dotbench_blas() on the CPU, into 16 aligned bytes, but it raises no floating-point flag. It
// sets `may_differ` if another BLAS could raise a new flag on this input, or differ by more than
// rounding.
extern "C" int dotbench_detail_blas(const dotbench::c::BlasCall* call,
                                    const dotbench_options* options, void* result,
                                    bool* may_differ);

// Returns a status. After a failure the call may be given to cuBLAS itself.
extern "C" int dotbench_detail_cublas(const dotbench::c::CublasCall* call);
