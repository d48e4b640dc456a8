// Shapes, orders and slices as layouts, for files and for generated data alike.
#include <fmt/core.h>

#include "cases/input.hpp"
#include "cases/usage_error.hpp"

namespace dotbench::bench {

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
  std::string text = std::to_string(layout.shape[0]);
  for (int d = 1; d < layout.rank; ++d) text += "x" + std::to_string(layout.shape[d]);
  return text;
}

}  // namespace dotbench::bench
