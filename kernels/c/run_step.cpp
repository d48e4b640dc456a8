#include "run_step.hpp"

#include <cstring>
#include <string>
#include <vector>

#include "aligned_step.hpp"
#include "failure.hpp"
#include "gpu.hpp"

namespace dotbench::c {
namespace {

// For run_aligned().
class CpuCopies {
 public:
  void* allocate(Index bytes) { return copies_.emplace_back(bytes / sizeof(Widest) + 1).data(); }

  static void pack(void* to, const void* first, const detail::Layout& layout, Index element_bytes) {
    for (Index i = 0, count = layout.size(); i < count; ++i) {
      std::memcpy(static_cast<char*>(to) + i * element_bytes,
                  static_cast<const char*>(first) + layout.offset_of(i) * element_bytes,
                  element_bytes);
    }
  }

 private:
  using Widest = Complex<double>;

  std::vector<std::vector<Widest>> copies_;
};

}  // namespace

Calls calls_for(int operation, int type, bool exact) {
  if (kind_of(operation) >= DOTBENCH_VAR && kind_of(operation) <= DOTBENCH_SQDIST) {
    if (exact) refuse("there is no exact variance, cosine or distance");
    if (is_complex(type)) refuse("a variance, a cosine and a distance take real types");
  }
  switch (kind_of(operation)) {
    case DOTBENCH_DOTC:
      if (is_complex(type)) return {Routine::dotc, Routine::dotc_rows};
      [[fallthrough]];
    case DOTBENCH_DOT:
      return {Routine::dot, Routine::dot_rows};
    case DOTBENCH_SUM:
      return {Routine::sum, Routine::sum_rows};
    case DOTBENCH_ASUM:
      return {Routine::asum, Routine::asum_rows};
    case DOTBENCH_NRM2:
      return {Routine::nrm2, Routine::nrm2_rows};
    case DOTBENCH_MEAN:
      return {Routine::mean, Routine::mean_rows};
    case DOTBENCH_VAR:
      return {Routine::var, Routine::var_rows, operation / 256};
    case DOTBENCH_COSINE:
      return {Routine::cosine, Routine::cosine_rows};
    case DOTBENCH_SQDIST:
      return {Routine::sqdist, Routine::sqdist_rows};
    case DOTBENCH_IAMAX:
      return {Routine::iamax, std::nullopt};
    case DOTBENCH_IAMIN:
      return {Routine::iamin, std::nullopt};
    default:
      refuse("there is no operation " + std::to_string(operation));
  }
}

void run(const Step& step, int type, int result_type, const dotbench_options& options) {
  if (options.device == DOTBENCH_GPU) return enqueue(step, type, result_type, options);
  run_aligned(step, type, result_type, CpuCopies(), [&](const Step& aligned) {
    with_element(type,
                 [&](auto element) { run_on_cpu<decltype(element)>(aligned, options.threads); });
  });
}

void run(const Narrowing& narrowing, const dotbench_options& options) {
  if (options.device == DOTBENCH_GPU) return enqueue(narrowing, options);
  for (Index result = 0; result < narrowing.results(); ++result) narrowing.narrow_alone(result);
}

}  // namespace dotbench::c
