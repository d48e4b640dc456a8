// The table entries of dotbench/cpu.hpp.
#include <atomic>
#include <memory>

#include "cpu_modules.hpp"
#include "variants/cpu_entries.hpp"
#include "variants/ours/elements.hpp"

namespace dotbench::bench {
namespace {

namespace host = detail::host;

template <class T, class Method>
void run_sums(const Method& method, const Call& call, void* to) {
  const View<T> x = call.x.view<T>();
  const View<T> y = call.y.view<T>();
  auto* result = static_cast<Result<T>*>(to);
  if (call.op == Op::batched) return host::batched(method, x, y, result, call.threads);
  if (call.op == Op::gemm) return host::gemm(method, x, y, result, call.threads);
  if (call.op == Op::gather) {
    *result = with_indices(call, [&](const auto& index) {
      return host::gather(method, x, y, index, call.index.base, call.threads);
    });
  } else {
    *result = host::dot(method, x, y, call.op == Op::dotc, call.threads);
  }
}

template <class T>
void run_search(const Call& call, void* result) {
  const auto search = call.op == Op::iamax ? cpu::iamax<T> : cpu::iamin<T>;
  *static_cast<Index*>(result) = search(call.x.view<T>(), call.threads);
}

using Run = void (*)(const Call&, void* result);

Kernel prepare_tuned(const Call& call, Device& /*device*/) {
  if (sums_elements(call)) return cpu_tuned_elements(call);
  const Scalar scalar = natural_scalar(call.type);
  const bool rows = operation(call.op).takes_matrices;
  const Index terms = rows ? call.x.layout.shape[1] : call.x.layout.size();
  ErrorModel model{scalar, is_search(call) ? Scalar::i64 : scalar, Summation::chain};
  const Run run = with_element_type(call.type, [&](auto element) -> Run {
    using T = decltype(element);
    if (is_search(call)) return run_search<T>;
    model.depth = rows ? host::line_depth<T>(terms) : host::plain_depth<T>(terms);
    return [](const Call& bound, void* result) { run_sums<T>(host::Tuned{}, bound, result); };
  });
  return {[run, call](void* result) { run(call, result); }, model};
}

Kernel prepare_exact(const Call& call, Device& /*device*/) {
  if (sums_elements(call)) return cpu_exact_elements(call);
  const auto run = with_element_type(
      call.type, [](auto element) { return &run_sums<decltype(element), host::Exact>; });
  const auto fell_back = std::make_shared<std::atomic<bool>>(false);
  return {[run, call, fell_back](void* result) { run(host::Exact{fell_back.get()}, call, result); },
          {Scalar::f64, natural_scalar(call.type), Summation::correctly_rounded},
          [fell_back] { return fell_back->exchange(false) ? kFallbackPath : kFastPath; }};
}

}  // namespace

Variant cpu_tuned() {
  Variant variant = cpu_variant("cpu_tuned", "OpenMP threads and vector instructions");
  variant.featured = variant.uses_modules = variant.takes_several_axes = true;
  variant.ops = library_ops();
  variant.prepare = prepare_tuned;
  return variant;
}

Variant cpu_exact() {
  Variant variant = cpu_variant("cpu_exact", "the exact sum, rounded once");
  variant.featured = variant.uses_modules = variant.takes_several_axes = true;
  variant.correctly_rounded = true;
  variant.ops = exact_ops();
  variant.hides_refusals = true;
  variant.refuse = [](const Call& call) {
    return is_search(call) ? Refusal("a position has no rounding") : std::nullopt;
  };
  variant.prepare = prepare_exact;
  return variant;
}

}  // namespace dotbench::bench
