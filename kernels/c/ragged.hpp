// A scatter, segmented sum or sparse product of the C interface, once its arguments are checked.
#pragma once

#include <algorithm>
#include <optional>

#include "dotbench/dotbench.h"
#include "dotbench/ragged/operands.hpp"

namespace dotbench::c {

struct RaggedCall {
  const dotbench_view* x;
  const dotbench_view* y;  // Or a matrix's values. It may be null.
  // A scatter has the index, a segmented sum the starts, and a product the columns too.
  std::optional<detail::ragged::Indices> index, starts, columns;
  Index outputs;
  void* results;
  const dotbench_workspace* workspace;
};

template <class T>
View<T> view_of(const dotbench_view& view) {
  detail::Layout layout{view.rank, {}, {}};
  std::copy_n(view.shape, view.rank, layout.shape);
  std::copy_n(view.strides, view.rank, layout.strides);
  return {static_cast<const T*>(view.first), layout};
}

// Calls `use` with the library's description of the sums, and with the results.
template <class Use>
void with_sums(const RaggedCall& call, const Use& use) {
  const auto with = [&](auto element) {
    using T = decltype(element);
    namespace ragged = detail::ragged;
    const View<T> x = view_of<T>(*call.x), y = view_of<T>(call.y != nullptr ? *call.y : *call.x);
    const View<T>* const y_or_null = call.y != nullptr ? &y : nullptr;
    auto* const results = static_cast<Result<T>*>(call.results);
    if (call.index) {
      use(ragged::scatter_of(x, y_or_null, *call.index, call.outputs), results);
    } else if (call.starts) {
      use(call.columns ? ragged::product_of(y, *call.columns, *call.starts, x)
                       : ragged::segments_of(x, y_or_null, *call.starts),
          results);
    }
  };
  if (call.x->type == DOTBENCH_F16) return with(Half{});
  if (call.x->type == DOTBENCH_BF16) return with(BFloat16{});
  if (call.x->type == DOTBENCH_F32) return with(float{});
  with(double{});
}

void enqueue(const RaggedCall& call, const dotbench_options& options);

}  // namespace dotbench::c
