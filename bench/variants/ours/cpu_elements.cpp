// The CPU library's sums over one view, and its statistics.
#include "cpu_modules.hpp"
#include "variants/cpu_entries.hpp"
#include "variants/ours/elements.hpp"

namespace dotbench::bench {
namespace {

namespace host = detail::host;

// `reduce` forwards to a public call, which is compiled in a module.
template <class T, class Out, class Reduce>
Kernel::Run bind_public(const Call& call, Reduce reduce) {
  return [reduce, x = call.x.view<T>(), axis = call.axis, threads = call.threads](void* to) {
    Out* const result = static_cast<Out*>(to);
    if (axis) return reduce(x, *axis, result, threads);
    *result = reduce(x, threads);
  };
}

template <class T>
Kernel::Run bind_statistic(const Call& call) {
  const View<T> y = call.y.view<T>();
  switch (call.op) {
    case Op::var:
      return [x = call.x.view<T>(), call](void* to) {
        auto* const result = static_cast<Result<T>*>(to);
        if (call.axis) return cpu::var(x, *call.axis, result, call.ddof, call.threads);
        *result = cpu::var(x, call.ddof, call.threads);
      };
    case Op::cosine:
      return bind_public<T, Result<T>>(
          call, [y](const View<T>& x, auto... rest) { return cpu::cosine(x, y, rest...); });
    case Op::sqdist:
      return bind_public<T, Result<T>>(
          call, [y](const View<T>& x, auto... rest) { return cpu::sqdist(x, y, rest...); });
    default:
      fail_without_call(call);
  }
}

template <class T>
Kernel::Run bind_tuned(const Call& call) {
  switch (call.op) {
    case Op::sum:
      return bind_public<T, Result<T>>(call, [](auto&&... all) { return cpu::sum(all...); });
    case Op::asum:
      return bind_public<T, detail::RealOf<T>>(call,
                                               [](auto&&... all) { return cpu::asum(all...); });
    case Op::nrm2:
      return bind_public<T, detail::RealOf<T>>(call,
                                               [](auto&&... all) { return cpu::nrm2(all...); });
    case Op::mean:
      return bind_public<T, Result<T>>(call, [](auto&&... all) { return cpu::mean(all...); });
    default:
      if constexpr (!detail::kIsComplex<T>) return bind_statistic<T>(call);
      fail_without_call(call);
  }
}

template <class T>
Kernel::Run bind_exact(const Call& call) {
  switch (call.op) {
    case Op::sum:
      return bind_public<T, Result<T>>(call, [](auto&&... all) { return cpu::exact_sum(all...); });
    case Op::asum:
      return bind_public<T, detail::RealOf<T>>(
          call, [](auto&&... all) { return cpu::exact_asum(all...); });
    case Op::nrm2:
      return bind_public<T, detail::RealOf<T>>(
          call, [](auto&&... all) { return cpu::exact_nrm2(all...); });
    case Op::mean:
      return bind_public<T, Result<T>>(call, [](auto&&... all) { return cpu::exact_mean(all...); });
    default:
      fail_without_call(call);
  }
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
