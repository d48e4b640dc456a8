// Runs a step on the CPU. The build compiles this once for each element type.
#pragma once

#include "dotbench/cpu.hpp"
#include "step.hpp"

namespace dotbench::c {

template <class T>
void run_statistic_on_cpu(const Step& step, const View<T>& x, const View<T>& y, int threads) {
  const int axis = step.axis();
  auto* const value = static_cast<Result<T>*>(step.result);
  if (step.call == Routine::var) *value = cpu::var(x, step.ddof, threads);
  if (step.call == Routine::cosine) *value = cpu::cosine(x, y, threads);
  if (step.call == Routine::sqdist) *value = cpu::sqdist(x, y, threads);
  if (step.call == Routine::var_rows) cpu::var(x, axis, value, step.ddof, threads);
  if (step.call == Routine::cosine_rows) cpu::cosine(x, y, axis, value, threads);
  if (step.call == Routine::sqdist_rows) cpu::sqdist(x, y, axis, value, threads);
}

template <class T>
void run_on_cpu(const Step& step, int threads) {
  const View<T> x = step.x.view<T>();
  const auto y = [&] { return step.y.view<T>(); };
  const int axis = step.axis();
  const bool exact = step.exact;
  auto* const value = static_cast<Result<T>*>(step.result);
  auto* const magnitude = static_cast<typename Magnitude<T>::Type*>(step.result);
  auto* const position = static_cast<Index*>(step.result);
  const auto gather = [&](const auto& index) {
    *value = exact ? cpu::exact_gather(x, y(), index, step.base, threads)
                   : cpu::gather(x, y(), index, step.base, threads);
  };
  const auto dots_by = [&](const auto& method) {
    detail::host::dots_along(method, x, y(), axis, step.call == Routine::dotc_rows, value, threads);
  };

  switch (step.call) {
    case Routine::dot:
      *value = exact ? cpu::exact_dot(x, y(), threads) : cpu::dot(x, y(), threads);
      return;
    case Routine::dotc:
      *value = exact ? cpu::exact_dotc(x, y(), threads) : cpu::dotc(x, y(), threads);
      return;
    case Routine::dot_rows:
    case Routine::dotc_rows:
      return exact ? dots_by(detail::host::Exact{}) : dots_by(detail::host::Tuned{});
    case Routine::gather32:
      return gather(step.index.view<std::int32_t>());
    case Routine::gather64:
      return gather(step.index.view<std::int64_t>());
    case Routine::iamax:
      *position = cpu::iamax(x, threads);
      return;
    case Routine::iamin:
      *position = cpu::iamin(x, threads);
      return;
    case Routine::sum:
      *value = exact ? cpu::exact_sum(x, threads) : cpu::sum(x, threads);
      return;
    case Routine::asum:
      *magnitude = exact ? cpu::exact_asum(x, threads) : cpu::asum(x, threads);
      return;
    case Routine::nrm2:
      *magnitude = exact ? cpu::exact_nrm2(x, threads) : cpu::nrm2(x, threads);
      return;
    case Routine::mean:
      *value = exact ? cpu::exact_mean(x, threads) : cpu::mean(x, threads);
      return;
    case Routine::mean_rows:
      return exact ? cpu::exact_mean(x, axis, value, threads) : cpu::mean(x, axis, value, threads);
    case Routine::sum_rows:
      return exact ? cpu::exact_sum(x, axis, value, threads) : cpu::sum(x, axis, value, threads);
    case Routine::asum_rows:
      return exact ? cpu::exact_asum(x, axis, magnitude, threads)
                   : cpu::asum(x, axis, magnitude, threads);
    case Routine::nrm2_rows:
      return exact ? cpu::exact_nrm2(x, axis, magnitude, threads)
                   : cpu::nrm2(x, axis, magnitude, threads);
    default:
      if constexpr (!detail::kIsComplex<T>) run_statistic_on_cpu(step, x, y(), threads);
  }
}

}  // namespace dotbench::c
