// The table entries of the one-thread loops, which differ only in their order of addition.
#include <cmath>
#include <limits>
#include <vector>

#include "dotbench/cpu/blocked.hpp"
#include "dotbench/cpu/kahan.hpp"
#include "dotbench/cpu/sequential.hpp"
#include "variants/cpu_entries.hpp"

namespace dotbench::bench {
namespace {

using detail::as_vector;
using detail::Vector;
namespace host = detail::host;

constexpr LaunchShape kClassicLaunch{300, 256};

template <class Real, class Integer>
struct Gathered {
  Vector<Real> y;
  const Integer* index;
  Index base;

  Real operator[](Index i) const { return y[index[i] - base]; }
};

template <class Real, class Integer>
Gathered<Real, Integer> gathered(Vector<Real> y, const View<Integer>& index, Index base) {
  return {y, index.data(), base};
}

// The y that makes a dot a sum.
template <class Real>
struct Ones {
  Real operator[](Index /*i*/) const { return 1; }
};

// Binds `sum(x, y, size)` to a dot, a gather, a sum or a mean.
template <class Real, class Sum>
Kernel::Run bind_sum(const Call& call, Sum sum) {
  return [call, sum](void* result) mutable {
    const Vector<Real> x = as_vector(call.x.view<Real>());
    const auto with_y = [&](const auto& y) {
      const auto total = sum(x, y, x.size);
      *static_cast<Real*>(result) = static_cast<Real>(call.op == Op::mean ? total / x.size : total);
    };
    if (sums_elements(call)) return with_y(Ones<Real>{});
    const Vector<Real> y = as_vector(call.y.view<Real>());
    if (call.op != Op::gather) return with_y(y);
    with_indices(call, [&](const auto& index) { with_y(gathered(y, index, call.index.base)); });
  };
}

template <class Real>
ErrorModel chain(Index depth) {
  const Scalar scalar = sizeof(Real) == sizeof(double) ? Scalar::f64 : Scalar::f32;
  return {scalar, scalar, Summation::chain, depth};
}

Refusal refuse_classic(const Call& call) {
  if (call.type != Type::f32 && call.type != Type::f64) return "takes f32 and f64 only";
  if (call.x.layout.rank != 1) return "takes vectors only";
  return std::nullopt;
}

// `prepare(Real{}, call)` gives the kernel.
template <class Prepare>
Variant classic(const char* name, const char* summary, Prepare prepare) {
  Variant variant = cpu_variant(name, summary);
  variant.refuse = refuse_classic;
  variant.hides_refusals = true;
  variant.ops = {Op::dot, Op::gather, Op::sum, Op::mean};
  variant.prepare = [prepare](const Call& call, Device&) {
    return call.type == Type::f32 ? prepare(float{}, call) : prepare(double{}, call);
  };
  return variant;
}

template <class Sum>
constexpr auto kSequential =
    [](const auto& x, const auto& y, Index size) { return host::sequential_dot<Sum>(x, y, size); };

template <class Real>
Kernel prepare_blocked(const Call& call) {
  const LaunchShape launch = call.launch.value_or(kClassicLaunch);
  const Index terms = call.x.layout.size();
  const Index grid = Index{launch.blocks} * launch.threads;
  const auto sum = [launch, sums = std::vector<Real>(std::min(grid, terms))](
                       const auto& x, const auto& y, Index size) mutable {
    return host::blocked_dot(x, y, size, launch.threads, sums);
  };
  const Index depth = detail::divide_up(terms, grid) + std::ilogb(launch.threads) + 1 +
                      std::min<Index>(launch.blocks, detail::divide_up(terms, launch.threads));
  return {bind_sum<Real>(call, sum), chain<Real>(std::min(depth, terms))};
}

template <class Real>
Kernel prepare_kahan(const Call& call) {
  const auto sum = [](const auto& x, const auto& y, Index size) {
    return host::kahan_dot<Real>(x, y, size);
  };
  // A term is rounded as a product, with the carried error and in the last sum. Carrying an error
  // rounds it too, which costs u^2 of the sum each time. Doubling that covers the higher orders.
  const double carries = static_cast<double>(call.x.layout.size());
  const auto depth = static_cast<Index>(4 + carries * std::numeric_limits<Real>::epsilon());
  return {bind_sum<Real>(call, sum), chain<Real>(depth)};
}

}  // namespace

Variant cpu_sequential() {
  return classic("cpu_sequential", "one thread, one loop", [](auto real, const Call& call) {
    using Real = decltype(real);
    return Kernel{bind_sum<Real>(call, kSequential<Real>), chain<Real>(call.x.layout.size())};
  });
}

Variant cpu_blocked() {
  Variant variant =
      classic("cpu_blocked", "adds in the order of a 300 x 256 GPU launch",
              [](auto real, const Call& call) { return prepare_blocked<decltype(real)>(call); });
  variant.takes_launch = true;
  return variant;
}

Variant cpu_kahan() {
  return classic("cpu_kahan", "one thread, Kahan's compensated sum",
                 [](auto real, const Call& call) { return prepare_kahan<decltype(real)>(call); });
}

Variant cpu_wide() {
  Variant variant = cpu_sequential();
  variant.name = "cpu_wide";
  variant.summary = "one thread, f32 inputs accumulated in double";
  variant.refuse = [](const Call& call) {
    return call.type == Type::f32 ? refuse_classic(call) : "takes f32 only";
  };
  variant.prepare = [](const Call& call, Device&) {
    return Kernel{bind_sum<float>(call, kSequential<double>),
                  {Scalar::f64, Scalar::f32, Summation::chain, call.x.layout.size()}};
  };
  return variant;
}

}  // namespace dotbench::bench
