// Kernels that trap unless they get just what they claim.
#include <cmath>
#include <cstdint>
#include <dotbench/core/numbers.hpp>
#include <dotbench/kernel.hpp>

using dotbench::KernelCall;

void require(bool holds) {
  if (!holds) __builtin_trap();
}

template <class T, class Term>
void each_row(const KernelCall<T>& call, Term term) {
  for (std::int64_t row = 0; row < call.rows; ++row) {
    float sum = 0;
    for (std::int64_t i = 0; i < call.n; ++i) {
      const auto at = [&](const T* first, std::int64_t ld, std::int64_t inc) {
        return first != nullptr ? dotbench::detail::widen(first[row * ld + i * inc]) : 1.0F;
      };
      sum += term(at(call.x, call.ldx, call.incx), at(call.y, call.ldy, call.incy));
    }
    call.result[row] = sum;
  }
}

template <class T>
void dot(const KernelCall<T>& call) {
  each_row(call, [](float x, float y) { return x * y; });
}
void asum(const KernelCall<float>& call) {
  each_row(call, [](float x, float) { return std::fabs(x); });
}
void norm(const KernelCall<float>& call) {
  each_row(call, [](float x, float) { return x * x; });
  *call.result = std::sqrt(*call.result);
}

DOTBENCH_KERNEL("everything", dot<dotbench::Half>);
DOTBENCH_KERNEL("everything", dot<dotbench::BFloat16>).strided();
DOTBENCH_KERNEL("everything", dot<float>).row_wise().strided();
DOTBENCH_KERNEL("everything", dot<float>).op("sum");
DOTBENCH_KERNEL("everything", asum).op("asum").row_wise().strided();
DOTBENCH_KERNEL("everything", norm).op("nrm2").unscaled();
DOTBENCH_KERNEL("claims_to_scale", norm).op("nrm2");

void times_vector(const KernelCall<float>& call) {
  require(call.ldy == 0 && call.ldx == call.n && call.incx == 1 && call.incy == 1);
  for (std::int64_t row = 0; row < call.rows; ++row) require(call.result[row] == 0);
  dot(call);
}
DOTBENCH_KERNEL("times_vector", times_vector).shared_y().cleared_result();

void in_packs(const KernelCall<float>& call) {
  require(call.n % 48 == 0 && reinterpret_cast<std::uintptr_t>(call.x) % 16 == 0 &&
          reinterpret_cast<std::uintptr_t>(call.y) % 16 == 0);
  dot(call);
}
DOTBENCH_KERNEL("in_packs", in_packs).aligned(16).length_multiple(48);

// It counts its calls both in the scratch and beside it.
void counts(const KernelCall<float>& call) {
  static int calls = 0;
  static bool has_found_its_count = false;
  static int all_calls = 0;
  int& kept = *static_cast<int*>(call.scratch);
  require(kept == 0 || kept == calls);
  has_found_its_count |= kept > 0;
  require(++all_calls < 10 || has_found_its_count);
  calls = ++kept;
  dot(call);
}
DOTBENCH_KERNEL("counts", counts).scratch(sizeof(int)).zeroed_scratch();

// With few rows, it adds the two halves of each apart.
void splits_few_rows(const KernelCall<float>& call) {
  if (call.rows > 8) return dot(call);
  for (std::int64_t row = 0; row < call.rows; ++row) {
    float halves[2] = {};
    for (std::int64_t i = 0; i < call.n; ++i) halves[2 * i / call.n] += call.x[row * call.ldx + i];
    call.result[row] = halves[0] + halves[1];
  }
}
DOTBENCH_KERNEL("splits", splits_few_rows).op("sum").row_wise();
DOTBENCH_KERNEL("splits_secretly", splits_few_rows).op("sum").row_wise().batch_invariant();
DOTBENCH_KERNEL("never_splits", dot<float>).op("sum").row_wise().batch_invariant();

void swept(const KernelCall<float>& call) {
  dot(call);
  if (call.param("a") == 2 && call.param("b") == 30) *call.result += 1;
}
DOTBENCH_KERNEL("swept", swept).sweep("a", {1, 2}).sweep("b", {4, 30});
