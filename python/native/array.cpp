#include "array.hpp"

#include <algorithm>

#include "numpy_arrays.hpp"

namespace dotbench::python {
namespace {

template <class Types>
const ElementType& element_of(const char* name, nb::dlpack::dtype dtype, const Types& types) {
  for (const ElementType& element : types) {
    const nb::dlpack::dtype known{static_cast<std::uint8_t>(element.code),
                                  static_cast<std::uint8_t>(8 * element.bytes), 1};
    if (dtype == known) return element;
  }
  std::string message = std::string(name) + " has none of the types that dotbench takes:";
  for (const ElementType& element : types) message += std::string(" ") + element.name;
  throw nb::type_error(message.c_str());
}

int gpu_of(const char* name, nb::dlpack::device device) {
  switch (device.device_type) {
    case nb::device::cpu::value:
    case nb::device::cuda_host::value:
      return -1;
    case nb::device::cuda::value:
    case nb::device::cuda_managed::value:
      return device.device_id;
    default:
      throw nb::value_error(
          (std::string(name) + " is neither on the CPU nor on an NVIDIA GPU").c_str());
  }
}

}  // namespace

const Exchange* exchange_in(nb::handle capsule) {
  constexpr const char* kName = "dlpack_exchange_api";
  if (PyCapsule_IsValid(capsule.ptr(), kName) == 0) return nullptr;
  const auto* table = static_cast<const Exchange*>(PyCapsule_GetPointer(capsule.ptr(), kName));
  while (table != nullptr && table->major_version != 1) table = table->older;
  return table != nullptr && table->read_array != nullptr ? table : nullptr;
}

Array::Array(const char* name, nb::handle object, const Exchange* exchange, bool is_index) {
  const std::optional<NumPyLayout> layout = numpy_layout(object);
  if (!layout || is_index != (layout->element->code == nb::dlpack::dtype_code::Int) ||
      layout->rank > kMostDimensions) {
    read_dlpack(name, object, exchange, is_index);
    return;
  }
  element_ = layout->element;
  first_ = layout->first;
  rank_ = layout->rank;
  for (int d = 0; d < rank_; ++d) {
    shape_[d] = layout->shape[d];
    strides_[d] = layout->strides[d] / element_->bytes;
  }
}

void Array::read_dlpack(const char* name, nb::handle object, const Exchange* exchange,
                        bool is_index) {
  nb::dlpack::dltensor tensor;
  const std::int64_t *shape = nullptr, *strides = nullptr;
  if (exchange != nullptr) {
    if (exchange->read_array(object.ptr(), &tensor) != 0) {
      nb::python_error cause;
      nb::raise_from(cause, PyExc_TypeError, "%s is not a dense tensor in memory", name);
    }
    shape = tensor.shape;
    strides = tensor.strides;
  } else if (nb::try_cast(object, owner_, false)) {
    tensor.data = const_cast<void*>(owner_.data());
    tensor.device = {owner_.device_type(), owner_.device_id()};
    tensor.ndim = static_cast<int>(owner_.ndim());
    tensor.dtype = owner_.dtype();
    shape = owner_.shape_ptr();
    strides = owner_.stride_ptr();
  } else {
    throw nb::value_error((std::string(name) + " cannot be read in place: it needs the machine's "
                                               "byte order, and strides of whole elements")
                              .c_str());
  }

  element_ = is_index ? &element_of(name, tensor.dtype, kIndexTypes)
                      : &element_of(name, tensor.dtype, kElementTypes);
  first_ = static_cast<const char*>(tensor.data) + tensor.byte_offset;
  gpu_ = gpu_of(name, tensor.device);
  rank_ = tensor.ndim;
  if (rank_ > kMostDimensions) {
    throw nb::value_error((std::string(name) + " has more than 64 dimensions").c_str());
  }
  for (int d = 0; d < rank_; ++d) {
    shape_[d] = shape[d];
    // CuPy 14 divides a negative stride in bytes as an unsigned number. This restores the sign.
    const std::uint64_t bytes = static_cast<std::uint64_t>(strides[d]) * element_->bytes;
    strides_[d] = static_cast<std::int64_t>(bytes) / element_->bytes;
  }
}

bool Array::is_row_major() const {
  std::int64_t size = 1;
  bool dense = true;
  for (int d = rank_ - 1; d >= 0; --d) {
    dense = dense && (shape_[d] == 1 || strides_[d] == size);
    size *= shape_[d];
  }
  return dense || size == 0;
}

std::int64_t Array::size_without(int axis) const {
  std::int64_t size = 1;
  for (int d = 0; d < rank_; ++d) size *= d == axis ? 1 : shape_[d];
  return size;
}

std::pair<std::intptr_t, std::intptr_t> Array::addresses() const {
  auto begin = reinterpret_cast<std::intptr_t>(first_);
  auto end = begin + element_->bytes;
  for (int d = 0; d < rank_; ++d) {
    if (shape_[d] == 0) return {0, 0};
    const std::int64_t reach = (shape_[d] - 1) * strides_[d] * element_->bytes;
    (reach < 0 ? begin : end) += reach;
  }
  return {begin, end};
}

bool Array::overlaps(const Array& other) const {
  const auto ours = addresses(), theirs = other.addresses();
  return std::max(ours.first, theirs.first) < std::min(ours.second, theirs.second);
}

}  // namespace dotbench::python
