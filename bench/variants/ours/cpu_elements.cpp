// The CPU library's sums over one view, and its statistics.
#include "cpu_modules.hpp"
#include "variants/cpu_entries.hpp"
#include "variants/ours/elements.hpp"

namespace dotbench::bench {
namespace {

namespace host = detail::host;

template <class T>
struct BindOnCpu {
  const Call& call;

  template <class Out, class Reduce>
  Kernel::Run operator()(Out /*type*/, Reduce reduce) const {
    return [reduce, x = call.x.view<T>(), axis = call.axis, threads = call.threads](void* to) {
      Out* const result = static_cast<Out*>(to);
      if (axis) return reduce(x, *axis, result, threads);
      *result = reduce(x, threads);
    };
  }
};

template <class T>
Kernel::Run bind_tuned(const Call& call) {
  const BindOnCpu<T> bind{call};
  if constexpr (!detail::kIsComplex<T>) {
    if (call.op == Op::var) {
      return [x = call.x.view<T>(), call](void* to) {
        auto* const result = static_cast<Result<T>*>(to);
        if (call.axis) return cpu::var(x, *call.axis, result, call.ddof, call.threads);
        *result = cpu::var(x, call.ddof, call.threads);
      };
    }
    if (operation(call.op).reads_y)
      return bind_pairs<T>(
          call, bind, [](auto&&... all) { return cpu::cosine(all...); },
          [](auto&&... all) { return cpu::sqdist(all...); });
  }
  return bind_sums<T>(
      call, bind, [](auto&&... all) { return cpu::sum(all...); },
      [](auto&&... all) { return cpu::asum(all...); },
      [](auto&&... all) { return cpu::nrm2(all...); },
      [](auto&&... all) { return cpu::mean(all...); });
}

template <class T>
Kernel::Run bind_exact(const Call& call) {
  return bind_sums<T>(
      call, BindOnCpu<T>{call}, [](auto&&... all) { return cpu::exact_sum(all...); },
      [](auto&&... all) { return cpu::exact_asum(all...); },
      [](auto&&... all) { return cpu::exact_nrm2(all...); },
      [](auto&&... all) { return cpu::exact_mean(all...); });
}

// Doubles have the fewest lanes, and so the longest chains.
template <class T>
Index depth_of(const View<T>& x, const Call& call) {
  const Index terms = call.axis ? detail::lines_along(x, *call.axis).first.size() : x.size();
  const Index in_double = host::plain_depth<double>(detail::kParts<T> * terms);
  const Index depth = call.axis ? host::line_depth<T>(terms) : host::plain_depth<T>(terms);
  return depth + (adds_in_double(call) ? 4 * in_double : 0);
}

}  // namespace

Kernel cpu_tuned_elements(const Call& call) {
  return with_element_type(call.type, [&](auto element) {
    using T = decltype(element);
    return Kernel{bind_tuned<T>(call),
                  plain_elements_model(call, depth_of(call.x.view<T>(), call))};
  });
}

Kernel cpu_exact_elements(const Call& call) {
  return with_element_type(call.type, [&](auto element) {
    return Kernel{bind_exact<decltype(element)>(call), exact_model(call)};
  });
}

}  // namespace dotbench::bench
