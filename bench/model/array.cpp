#include "model/array.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>

#include "model/elements.hpp"
#include "support/errors.hpp"

namespace dotbench::bench {

bool may_overlap(const Layout& layout) {
  std::vector<std::pair<Index, Index>> steps;
  for (int d = 0; d < layout.rank; ++d) {
    if (layout.shape[d] > 1 && layout.strides[d] != 0) {
      steps.emplace_back(std::abs(layout.strides[d]), layout.shape[d]);
    }
  }
  std::sort(steps.begin(), steps.end());
  Index reach = 0;
  for (const auto& [stride, length] : steps) {
    if (stride <= reach) return true;
    reach += stride * (length - 1);
  }
  return false;
}

Reach reach_of(const Layout& layout) {
  Reach reach;
  if (layout.size() == 0) return reach;
  for (int d = 0; d < layout.rank; ++d) {
    const Index steps = layout.shape[d] - 1;
    const Index stride = layout.strides[d];
    if (steps == 0) continue;
    if (stride > kMostElements / steps || stride < -kMostElements / steps) {
      throw LayoutError(detail::dimension_name(d) + " spans more than 2^56 elements");
    }
    (stride < 0 ? reach.below : reach.above) += steps * std::abs(stride);
  }
  return reach;
}

Index distinct_elements(const Layout& layout) {
  if (layout.size() == 0) return 0;
  Index count = 1;
  for (int d = 0; d < layout.rank; ++d) count *= layout.strides[d] == 0 ? 1 : layout.shape[d];
  const Reach reach = reach_of(layout);
  return std::min(count, reach.below + reach.above + 1);
}

Array generated_array(const Layout& layout, Index lead) {
  if (lead < 0 || lead > kMostElements) throw LayoutError("the offset is not between 0 and 2^56");
  const Reach reach = reach_of(layout);
  const Index offset = lead + reach.below;
  return {layout, offset, offset + (layout.size() > 0 ? reach.above + 1 : 0), nullptr};
}

Array generated_vector(Index size, Index stride, Index lead) {
  return generated_array(detail::make_layout({size}, {stride}), lead);
}

Array stored_vector(Type type, const std::vector<double>& parts) {
  Array array = generated_vector(static_cast<Index>(parts.size()) / parts_of(type));
  // Aligned for every type, and never null.
  const auto storage = std::make_shared<std::vector<Complex<double>>>(
      parts.size() * size_of(type) / parts_of(type) / sizeof(Complex<double>) + 1);
  for (std::size_t i = 0; i < parts.size(); ++i) {
    store_part(type, storage->data(), static_cast<Index>(i), parts[i]);
  }
  array.data = std::shared_ptr<const void>(storage, storage->data());
  return array;
}

void repeat_for_each_row(Layout& x, Layout& y) {
  if (x.rank + y.rank != 3) return;
  Layout& vector = x.rank == 1 ? x : y;
  const Index rows = (x.rank == 1 ? y : x).shape[0];
  vector = detail::make_layout({rows, vector.shape[0]}, {0, vector.strides[0]});
}

Layout dense_layout(const Shape& shape, Order order) {
  Layout layout;
  try {
    layout = detail::make_layout(shape, Shape(shape.size(), 0));
  } catch (const LayoutError& error) {
    throw UsageError(error.what());
  }
  Index stride = 1;
  for (int step = 0; step < layout.rank; ++step) {
    const int d = order == Order::col ? step : layout.rank - 1 - step;
    layout.strides[d] = stride;
    stride *= std::max<Index>(layout.shape[d], 1);
  }
  return layout;
}

void apply_slice(const Slice& slice, Array& array) {
  Layout& layout = array.layout;
  if (slice.size() != static_cast<std::size_t>(layout.rank)) {
    throw UsageError(fmt::format(
        "--slice has {} ranges, but the data has the shape {}. Give one range for each dimension, "
        "or pass --shape.",
        slice.size(), format_shape(layout)));
  }
  for (int d = 0; d < layout.rank; ++d) {
    const Index length = layout.shape[d];
    const auto from_front = [length](Index end) { return end < 0 ? end + length : end; };
    const Index start = from_front(slice[d].start.value_or(0));
    const Index stop = from_front(slice[d].stop.value_or(length));
    if (start < 0 || start > stop || stop > length) {
      throw UsageError(fmt::format("--slice {}:{} does not lie within dimension {}, of length {}",
                                   start, stop, d, length));
    }
    array.offset += start * layout.strides[d];
    layout.shape[d] = detail::divide_up(stop - start, slice[d].step);
    if (layout.shape[d] > 1) layout.strides[d] *= slice[d].step;
  }
}

std::string format_shape(const Layout& layout) {
  return fmt::to_string(fmt::join(layout.shape, layout.shape + layout.rank, "x"));
}

}  // namespace dotbench::bench
