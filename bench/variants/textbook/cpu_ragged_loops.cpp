// A scatter, a segmented sum and a sparse product, each as one plain loop.
#include <algorithm>

#include "variants/ragged.hpp"

namespace dotbench::bench {
namespace {

template <class T, class I>
void run_loop(const Call& call, void* to) {
  const auto* x = static_cast<const T*>(call.x.data);
  const auto* y = static_cast<const T*>(call.y.data);
  const auto* index = static_cast<const I*>(call.index.data);
  const auto* starts = static_cast<const I*>(call.index.starts);
  auto* out = static_cast<T*>(to);
  const Index base = call.index.base;
  const auto term = [=](Index i) { return y == nullptr ? x[i] : x[i] * y[i]; };
  const auto add_ranges = [&](const auto& value) {
    for (Index j = 0; j < call.index.outputs; ++j) {
      T sum = 0;
      for (Index i = starts[j] - base; i < starts[j + 1] - base; ++i) sum += value(i);
      out[j] = sum;
    }
  };
  if (call.op == Op::spmv) return add_ranges([=](Index i) { return x[i] * y[index[i] - base]; });
  if (named(call.op) == Op::segments) return add_ranges(term);
  std::fill_n(out, call.index.outputs, T{0});
  for (Index i = 0, n = row_count(call); i < n; ++i) out[index[i] - base] += term(i);
}

Kernel prepare(const Call& call, Device& /*device*/) {
  const auto run = with_index_type(call, [&](auto integer) {
    using I = decltype(integer);
    return call.type == Type::f32 ? run_loop<float, I> : run_loop<double, I>;
  });
  const Scalar scalar = natural_scalar(call.type);
  return {[run, call](void* result) { run(call, result); }, {scalar, scalar}};
}

}  // namespace

Variant with_ragged_loops(Variant cpu_sequential) {
  return with_ragged_sums(std::move(cpu_sequential), prepare, [](const Call& call) {
    return call.x.layout.rank != 1 ? "takes vectors only" : refuse_all_but_dense_floats(call);
  });
}

}  // namespace dotbench::bench
