// What the variants of scatters, segmented sums and sparse products share.
#pragma once

#include <array>
#include <cstdint>
#include <utility>

#include "variants/variant.hpp"

namespace dotbench::bench {

using Prepare = std::function<Kernel(const Call&, Device&)>;
using Refuse = std::function<Refusal(const Call&)>;

// The variant, with this for those three operations. It gets no row where it refuses them.
inline Variant with_ragged_sums(Variant variant, const Prepare& prepare,
                                const Refuse& refuse = nullptr) {
  const auto is_ragged = [](const Call& call) { return operation(call.op).is_ragged; };
  const auto ask = [](const Refuse& asked, const Call& call) {
    return asked ? asked(call) : std::nullopt;
  };
  variant.ops.insert(variant.ops.end(), {Op::scatter, Op::segments, Op::spmv});
  variant.relevant = [=, usual = variant.relevant](const Call& call) {
    return is_ragged(call) ? !ask(refuse, call) : !usual || usual(call);
  };
  variant.refuse = [=, usual = variant.refuse](const Call& call) {
    return ask(is_ragged(call) ? refuse : usual, call);
  };
  variant.prepare = [=, usual = variant.prepare](const Call& call, Device& device) {
    return (is_ragged(call) ? prepare : usual)(call, device);
  };
  return variant;
}

// Each of these is the entry of that name, with the three operations added.
Variant with_ragged_loops(Variant cpu_sequential);
Variant with_cpu_ragged_library(Variant cpu_tuned_or_exact);
Variant with_cpu_ragged_floor(Variant cpu_read);
Variant with_gpu_ragged_library(Variant tuned_or_exact);
Variant with_gpu_ragged_floor(Variant read);

inline Index row_count(const Call& call) { return call.x.layout.shape[0]; }
inline Index row_width(const Call& call) {
  return call.x.layout.rank == 2 ? call.x.layout.shape[1] : 1;
}

inline Refusal refuse_gaps(const Call& call) {
  const auto is_dense = [](const Layout& layout) {
    return layout.strides[layout.rank - 1] == 1 &&
           (layout.rank == 1 || layout.strides[0] == layout.shape[1]);
  };
  if (is_dense(call.x.layout) && (!operation(call.op).reads_y || is_dense(call.y.layout)))
    return std::nullopt;
  return "takes no strides";
}

inline Refusal refuse_all_but_dense_floats(const Call& call) {
  if (call.type != Type::f32 && call.type != Type::f64) return "takes f32 and f64 only";
  return refuse_gaps(call);
}

// Calls `visit(I{})` with the type of the indices and the starts.
template <class Visitor>
decltype(auto) with_index_type(const Call& call, Visitor&& visit) {
  return call.index.bits == 32 ? visit(std::int32_t{}) : visit(std::int64_t{});
}

// What a dense call reads. Those that it lacks have no bytes.
struct Span {
  const void* first;
  Index bytes;
};
inline std::array<Span, 4> spans_of(const Call& call) {
  const auto span = [](const void* first, Index count, Index size) {
    return Span{first, first != nullptr ? count * size : 0};
  };
  const auto element = static_cast<Index>(size_of(call.type));
  return {span(call.x.data, call.x.layout.size(), element),
          span(call.y.data, call.y.layout.size(), element),
          span(call.index.data, row_count(call), call.index.bits / 8),
          span(call.index.starts, call.index.outputs + 1, call.index.bits / 8)};
}

}  // namespace dotbench::bench
