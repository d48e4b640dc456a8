// The CPU library's sum, asum and nrm2.
#include "cpu_modules.hpp"
#include "variants/cpu_entries.hpp"
#include "variants/ours/elements.hpp"

namespace dotbench::bench {
namespace {

namespace host = detail::host;

// The public call of that name, which is compiled in a module.
template <detail::Summand kSummand, detail::Rounding kRounding, class... Arguments>
auto reduce_elements(Arguments&&... arguments) {
  using detail::Summand;
  if constexpr (kRounding == detail::Rounding::plain) {
    if constexpr (kSummand == Summand::value) return cpu::sum(arguments...);
    if constexpr (kSummand == Summand::magnitude) return cpu::asum(arguments...);
    if constexpr (kSummand == Summand::square) return cpu::nrm2(arguments...);
  } else {
    if constexpr (kSummand == Summand::value) return cpu::exact_sum(arguments...);
    if constexpr (kSummand == Summand::magnitude) return cpu::exact_asum(arguments...);
    if constexpr (kSummand == Summand::square) return cpu::exact_nrm2(arguments...);
  }
}

template <detail::Summand kSummand, detail::Rounding kRounding, class Out, class T>
Kernel::Run bind_elements(const View<T>& x, const Call& call) {
  return [x, axis = call.axis, threads = call.threads](void* to) {
    Out* const result = static_cast<Out*>(to);
    if (axis) return reduce_elements<kSummand, kRounding>(x, *axis, result, threads);
    *result = reduce_elements<kSummand, kRounding>(x, threads);
  };
}

// Doubles have the fewest lanes, and so the longest chains.
template <class T>
Index depth_of(const View<T>& x, const Call& call) {
  const Index terms = call.axis ? x.layout().shape[*call.axis] : x.size();
  const Index in_double = host::plain_depth<double>(detail::kParts<T> * terms);
  return host::plain_depth<T>(terms) + (operation(call.op).takes_root() ? 4 * in_double : 0);
}

}  // namespace

Kernel cpu_tuned_elements(const Call& call) {
  return with_summand(call, [&](auto summand, const auto& x, auto out) {
    return Kernel{bind_elements<summand, detail::Rounding::plain, decltype(out)>(x, call),
                  plain_elements_model(call, depth_of(x, call))};
  });
}

Kernel cpu_exact_elements(const Call& call) {
  return with_summand(call, [&](auto summand, const auto& x, auto out) {
    return Kernel{bind_elements<summand, detail::Rounding::once, decltype(out)>(x, call),
                  exact_model(call)};
  });
}

}  // namespace dotbench::bench
