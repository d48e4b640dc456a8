#include "torch_shortcut.hpp"

#include <optional>

#include "call.hpp"

namespace dotbench::python {

void TorchShortcut::serve(const nb::object& torch, nb::handle exchange, nb::tuple watchers) {
  watchers_ = std::move(watchers);
  exchange_ = exchange_in(exchange);
  forward_ad_ = torch.attr("autograd").attr("forward_ad");
  const nb::object intern = nb::module_::import_("sys").attr("intern");
  requires_grad_ = intern("requires_grad");
  current_level_ = intern("_current_level");
  is_neg_ = torch.attr("Tensor").attr("is_neg");
  untyped_storage_ = torch.attr("Tensor").attr("untyped_storage");
  data_ptr_ = torch.attr("UntypedStorage").attr("data_ptr");
  nbytes_ = torch.attr("UntypedStorage").attr("nbytes");
  tensor_type_ = torch.attr("Tensor");
}

bool TorchShortcut::is_plain_tensor(nb::handle object) const {
  return object.type().is(tensor_type_) && !nb::cast<bool>(object.attr(requires_grad_)) &&
         !nb::cast<bool>(is_neg_(object));
}

bool TorchShortcut::lies_in_storage(nb::handle tensor, const Array& array) const {
  const nb::object storage = untyped_storage_(tensor);
  const auto begin = nb::cast<std::intptr_t>(data_ptr_(storage));
  return begin != 0 &&
         array.addresses().second <= begin + nb::cast<std::intptr_t>(nbytes_(storage));
}

bool TorchShortcut::is_watched() const {
  for (const nb::handle watcher : watchers_) {
    if (nb::bool_(watcher())) return true;
  }
  return false;
}

void TorchShortcut::learn(int operation, nb::handle x_object, nb::object allocator) {
  if (!is_plain_tensor(x_object)) return;
  const Array x("x", x_object, exchange_);
  allocators_.emplace(std::tuple(operation, x.element().type, x.gpu()), std::move(allocator));
}

nb::object TorchShortcut::reduce(int operation, bool exact, nb::handle x, nb::handle y) {
  if (!x.type().is(tensor_type_) || is_watched()) return nb::none();
  if (!is_plain_tensor(x) || (takes_y(operation) && !is_plain_tensor(y))) return nb::none();
  const bool may_have_tangents = nb::cast<int>(forward_ad_.attr(current_level_)) >= 0;
  if (may_have_tangents) return nb::none();
  // What cannot be read here, such as a batch of vmap, may suit an operator. If not, the package's
  // Python meets the same error.
  try {
    return reduce_plain(operation, exact, x, y);
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_Exception)) throw;
  } catch (const nb::builtin_exception&) {
    return nb::none();
  }
  return nb::none();
}

nb::object TorchShortcut::reduce_plain(int operation, bool exact, nb::handle x_object,
                                       nb::handle y_object) const {
  const Array x("x", x_object, exchange_);
  std::optional<Array> y;
  if (!y_object.is_none()) y.emplace("y", y_object, exchange_);
  if (!lies_in_storage(x_object, x) || (y && !lies_in_storage(y_object, *y))) return nb::none();
  const auto allocator = allocators_.find({operation, x.element().type, x.gpu()});
  if (allocator == allocators_.end()) return nb::none();
  const nb::object result = allocator->second();
  const Request call{operation, exact, kEveryAxis, exchange_, 0, false};
  return run(call, x, y ? &*y : nullptr, result, nb::none()) ? result : nb::none();
}

}  // namespace dotbench::python
