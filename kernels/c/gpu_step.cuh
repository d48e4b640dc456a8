// Runs a step on the GPU. The build compiles this once for each element type.
#pragma once

#include "dotbench/gpu.cuh"
#include "step.hpp"

namespace dotbench::c {

template <class T>
void run_statistic_on_gpu(const Step& step, const View<T>& x, const View<T>& y,
                          gpu::Scratch& scratch, cudaStream_t stream) {
  const int axis = step.axis();
  auto* const value = static_cast<Result<T>*>(step.result);
  if (step.call == Routine::var) gpu::var(x, value, scratch, stream, step.ddof);
  if (step.call == Routine::cosine) gpu::cosine(x, y, value, scratch, stream);
  if (step.call == Routine::sqdist) gpu::sqdist(x, y, value, scratch, stream);
  if (step.call == Routine::var_rows) gpu::var(x, axis, value, scratch, stream, step.ddof);
  if (step.call == Routine::cosine_rows) gpu::cosine(x, y, axis, value, scratch, stream);
  if (step.call == Routine::sqdist_rows) gpu::sqdist(x, y, axis, value, scratch, stream);
}

template <class T>
void run_on_gpu(const Step& step, gpu::Scratch& scratch, cudaStream_t stream) {
  const View<T> x = step.x.view<T>();
  const auto y = [&] { return step.y.view<T>(); };
  const int axis = step.axis();
  const bool exact = step.exact;
  auto* const value = static_cast<Result<T>*>(step.result);
  auto* const magnitude = static_cast<typename Magnitude<T>::Type*>(step.result);
  auto* const position = static_cast<Index*>(step.result);
  const auto gather = [&](const auto& index) {
    return exact ? gpu::exact_gather(x, y(), index, step.base, value, scratch, stream)
                 : gpu::gather(x, y(), index, step.base, value, scratch, stream);
  };
  const auto dots_by = [&](auto total) {
    detail::reduce_each<decltype(total)>(
        detail::rows_along(x, y(), axis, step.call == Routine::dotc_rows), value, scratch, stream);
  };

  switch (step.call) {
    case Routine::dot:
      return exact ? gpu::exact_dot(x, y(), value, scratch, stream)
                   : gpu::dot(x, y(), value, scratch, stream);
    case Routine::dotc:
      return exact ? gpu::exact_dotc(x, y(), value, scratch, stream)
                   : gpu::dotc(x, y(), value, scratch, stream);
    case Routine::dot_rows:
    case Routine::dotc_rows:
      return exact ? dots_by(detail::ProvenDot<T>{}) : dots_by(detail::PlainDot<T>{});
    case Routine::gather32:
      return gather(step.index.view<std::int32_t>());
    case Routine::gather64:
      return gather(step.index.view<std::int64_t>());
    case Routine::iamax:
      return gpu::iamax(x, position, scratch, stream);
    case Routine::iamin:
      return gpu::iamin(x, position, scratch, stream);
    case Routine::sum:
      return exact ? gpu::exact_sum(x, value, scratch, stream)
                   : gpu::sum(x, value, scratch, stream);
    case Routine::asum:
      return exact ? gpu::exact_asum(x, magnitude, scratch, stream)
                   : gpu::asum(x, magnitude, scratch, stream);
    case Routine::nrm2:
      return exact ? gpu::exact_nrm2(x, magnitude, scratch, stream)
                   : gpu::nrm2(x, magnitude, scratch, stream);
    case Routine::mean:
      return exact ? gpu::exact_mean(x, value, scratch, stream)
                   : gpu::mean(x, value, scratch, stream);
    case Routine::mean_rows:
      return exact ? gpu::exact_mean(x, axis, value, scratch, stream)
                   : gpu::mean(x, axis, value, scratch, stream);
    case Routine::sum_rows:
      return exact ? gpu::exact_sum(x, axis, value, scratch, stream)
                   : gpu::sum(x, axis, value, scratch, stream);
    case Routine::asum_rows:
      return exact ? gpu::exact_asum(x, axis, magnitude, scratch, stream)
                   : gpu::asum(x, axis, magnitude, scratch, stream);
    case Routine::nrm2_rows:
      return exact ? gpu::exact_nrm2(x, axis, magnitude, scratch, stream)
                   : gpu::nrm2(x, axis, magnitude, scratch, stream);
    default:
      if constexpr (!detail::kIsComplex<T>) run_statistic_on_gpu(step, x, y(), scratch, stream);
  }
}

}  // namespace dotbench::c
