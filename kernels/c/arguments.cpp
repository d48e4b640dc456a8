#include "arguments.hpp"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <string>

#include "failure.hpp"
#include "types.hpp"

namespace dotbench::c {
namespace {

using std::string;
using std::to_string;

// Leaves room for the size in bytes of the widest type.
constexpr Index kMostElements = Index{1} << 58;

string shape_text(const dotbench_view& view) {
  string text = "(";
  for (int d = 0; d < view.rank; ++d) text += (d > 0 ? ", " : "") + to_string(view.shape[d]);
  return text + (view.rank == 1 ? ",)" : ")");
}

void check_layout(const char* name, const dotbench_view& view) {
  if (view.rank < 0) refuse(name + (" has the negative rank " + to_string(view.rank)));
  if (view.rank > 0 && (view.shape == nullptr || view.strides == nullptr)) {
    refuse(name + string(" needs a shape and strides"));
  }
  Index elements = 1;
  bool empty = false;
  for (int d = 0; d < view.rank; ++d) {
    const Index length = view.shape[d];
    if (length < 0) refuse(name + (" has a negative length in its shape " + shape_text(view)));
    if (length > kMostElements / elements) refuse(name + string(" has more than 2^58 elements"));
    elements *= std::max<Index>(length, 1);
    empty = empty || length == 0;
  }
  if (empty) return;

  Index room = kMostElements;
  for (int d = 0; d < view.rank; ++d) {
    const Index steps = view.shape[d] - 1;
    if (steps == 0) continue;
    if (view.strides[d] > room / steps || view.strides[d] < -(room / steps)) {
      refuse(name + string(" has strides that span more than 2^58 elements"));
    }
    room -= steps * std::abs(view.strides[d]);
  }
  check_address(name, view.first, view.type);
}

}  // namespace

void check_elements(const char* name, const dotbench_view* view) {
  if (view == nullptr) refuse(name + string(" is missing"));
  if (!is_element(view->type)) {
    refuse(name + (" has the type " + to_string(view->type)) +
           ", which is none of DOTBENCH_F16, _BF16, _F32, _F64, _C64 and _C128");
  }
  check_layout(name, *view);
}

void check_indices(const char* name, const dotbench_view* view) {
  if (view == nullptr) refuse(name + string(" is missing"));
  if (view->type != DOTBENCH_I32 && view->type != DOTBENCH_I64) {
    refuse(name + string(" must have the type DOTBENCH_I32 or DOTBENCH_I64"));
  }
  check_layout(name, *view);
}

void check_same_type(const dotbench_view& x, const dotbench_view& y) {
  if (x.type != y.type) refuse("x and y have different types");
}

void check_same_shape(const dotbench_view& x, const dotbench_view& y) {
  if (std::equal(x.shape, x.shape + x.rank, y.shape, y.shape + y.rank)) return;
  refuse("x has the shape " + shape_text(x) + ", but y has the shape " + shape_text(y));
}

void check_vector(const char* name, const dotbench_view& view) {
  if (view.rank != 1) refuse(name + (" must be a vector, but has the shape " + shape_text(view)));
}

void check_address(const char* name, const void* address, int type) {
  if (address == nullptr) refuse(name + string(" has a null address"));
  const Index alignment = size_of(type) / (is_complex(type) ? 2 : 1);
  if (reinterpret_cast<std::uintptr_t>(address) % alignment != 0) {
    refuse(name + (" is not aligned to " + to_string(alignment)) + " bytes");
  }
}

dotbench_options checked_options(const dotbench_options* options) {
  if (options == nullptr) return {};
  if (options->device != DOTBENCH_CPU && options->device != DOTBENCH_GPU) {
    refuse("the device must be DOTBENCH_CPU or DOTBENCH_GPU, not " + to_string(options->device));
  }
  if (options->threads < 0)
    refuse("a call cannot have " + to_string(options->threads) + " threads");
  if (options->gpu < DOTBENCH_CURRENT_GPU) refuse("there is no GPU " + to_string(options->gpu));
  return *options;
}

}  // namespace dotbench::c
