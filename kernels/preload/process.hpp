// What this process knows of `dotbench with`: where our kernels are, and where to count calls.
#pragma once

#include <cstdint>
#include <optional>

#include "c/drop_in.hpp"
#include "dotbench/dotbench.h"
#include "session.hpp"

#define DOTBENCH_EXPORT extern "C" __attribute__((visibility("default")))

namespace dotbench::preload {

using c::BlasCall;
using Outcome = std::optional<Reason>;  // Nothing if the call was served.

constexpr bool is_dot(int operation) {
  return operation == DOTBENCH_DOT || operation == DOTBENCH_DOTC;
}

// Libraries differ in what they make of these calls, so each is left to give its own answer.
inline Outcome edge_case(const BlasCall& call) {
  if (call.n <= 0) return kEmpty;
  if (call.incx <= 0 && !is_dot(call.operation)) return kIncrement;
  return std::nullopt;
}

// As dotbench_detail_blas().
Outcome serve_on_cpu(const BlasCall& call, void* result, bool* may_differ);
Outcome serve_on_gpu(c::CublasCall call);

void count(const char* routine, const BlasCall& call, Place place, Outcome outcome);

// With a message, whose one %s stands for the routine.
[[noreturn]] void stop_program(const char* format, const char* routine);

}  // namespace dotbench::preload
