#include "torch_tensors.hpp"

namespace dotbench::python {

TorchTensors::TorchTensors(const nb::object& torch, nb::handle exchange, const nb::tuple& watchers,
                           nb::object allocator_for)
    : exchange_(exchange_in(exchange)),
      tensor_type_(torch.attr("Tensor")),
      forward_ad_(torch.attr("autograd").attr("forward_ad")),
      allocator_for_(std::move(allocator_for)),
      is_neg_(tensor_type_.attr("is_neg")),
      is_conj_(tensor_type_.attr("is_conj")),
      untyped_storage_(tensor_type_.attr("untyped_storage")),
      data_ptr_(torch.attr("UntypedStorage").attr("data_ptr")),
      nbytes_(torch.attr("UntypedStorage").attr("nbytes")) {
  for (const nb::handle watcher : watchers) watchers_.push_back(nb::borrow(watcher));
  const nb::object intern = nb::module_::import_("sys").attr("intern");
  requires_grad_ = intern("requires_grad");
  current_level_ = intern("_current_level");
  for (const ElementType& element : kElementTypes) dtypes_[element.type] = torch.attr(element.name);
}

bool TorchTensors::is_plain(nb::handle object) const {
  return is_tensor(object) && nb::getattr(object, requires_grad_).is(Py_False) &&
         is_neg_(object).is(Py_False);
}

bool TorchTensors::is_watched() const {
  for (const nb::object& watcher : watchers_) {
    if (PyObject_IsTrue(watcher().ptr()) != 0) return true;
  }
  const bool may_have_tangents = nb::cast<int>(nb::getattr(forward_ad_, current_level_)) >= 0;
  return may_have_tangents;
}

bool TorchTensors::holds_values(nb::handle tensor, const Array& array) const {
  const bool is_complex = array.element().code == nb::dlpack::dtype_code::Complex;
  if (is_complex && !is_conj_(tensor).is(Py_False)) return false;
  const nb::object storage = untyped_storage_(tensor);
  const auto begin = nb::cast<std::intptr_t>(data_ptr_(storage));
  return begin != 0 &&
         array.addresses().second <= begin + nb::cast<std::intptr_t>(nbytes_(storage));
}

nb::object TorchTensors::empty(const nb::tuple& shape, const nb::tuple& strides,
                               const ElementType& element, int gpu) {
  const std::size_t place = gpu + 1;
  if (place >= allocators_.size()) allocators_.resize(place + 1);
  if (!allocators_[place].is_valid()) {
    // Another thread may run meanwhile, and grow the list.
    nb::object allocator = allocator_for_(gpu);
    if (!allocators_[place].is_valid()) allocators_[place] = std::move(allocator);
  }
  return allocators_[place](shape, strides, dtypes_[element.type]);
}

}  // namespace dotbench::python
