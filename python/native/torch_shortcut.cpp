#include "torch_shortcut.hpp"

#include <optional>

#include "call.hpp"

namespace dotbench::python {
namespace {

// Python finds an attribute sooner by such a name.
nb::object interned(const char* name) { return nb::module_::import_("sys").attr("intern")(name); }

}  // namespace

TorchShortcut::TorchShortcut()
    : requires_grad_(interned("requires_grad")),
      is_neg_(interned("is_neg")),
      current_level_(interned("_current_level")),
      untyped_storage_(interned("untyped_storage")),
      data_ptr_(interned("data_ptr")),
      nbytes_(interned("nbytes")) {}

void TorchShortcut::serve(const nb::object& torch, nb::handle exchange, nb::tuple watchers) {
  watchers_ = std::move(watchers);
  exchange_ = exchange_in(exchange);
  empty_like_ = torch.attr("empty_like");
  forward_ad_ = torch.attr("autograd").attr("forward_ad");
  tensor_type_ = torch.attr("Tensor");
}

bool TorchShortcut::is_plain_tensor(nb::handle object) const {
  return object.type().is(tensor_type_) && !nb::cast<bool>(object.attr(requires_grad_)) &&
         !nb::cast<bool>(object.attr(is_neg_)());
}

bool TorchShortcut::lies_in_storage(nb::handle tensor, const Array& array) const {
  try {
    const nb::object storage = tensor.attr(untyped_storage_)();
    const auto begin = nb::cast<std::intptr_t>(storage.attr(data_ptr_)());
    return begin != 0 &&
           array.addresses().second <= begin + nb::cast<std::intptr_t>(storage.attr(nbytes_)());
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_RuntimeError)) throw;
    return false;
  }
}

bool TorchShortcut::is_watched() const {
  for (const nb::handle watcher : watchers_) {
    if (nb::bool_(watcher())) return true;
  }
  return false;
}

void TorchShortcut::learn(int operation, nb::handle x_object, nb::handle result) {
  if (!is_plain_tensor(x_object) || is_watched()) return;
  const Array x("x", x_object, exchange_);
  const std::tuple key(operation, x.element().type, x.gpu());
  // A complex tensor would need one more check, for a lazy conjugate.
  if (x.element().code == nb::dlpack::dtype_code::Complex || patterns_.count(key) != 0) return;
  const nb::object pattern = empty_like_(result);
  pattern.attr(untyped_storage_)().attr("resize_")(0);  // It must not keep a graph's memory.
  patterns_.emplace(key, pattern);
}

nb::object TorchShortcut::reduce(int operation, bool exact, nb::handle x_object,
                                 nb::handle y_object) {
  const bool has_y = takes_y(operation);
  if (!x_object.type().is(tensor_type_) || is_watched()) return nb::none();
  if (!is_plain_tensor(x_object) || (has_y && !is_plain_tensor(y_object))) return nb::none();
  const bool may_have_tangents = nb::cast<int>(forward_ad_.attr(current_level_)) >= 0;
  if (may_have_tangents) return nb::none();

  const Array x("x", x_object, exchange_);
  std::optional<Array> y;
  if (has_y) y.emplace("y", y_object, exchange_);
  if (!lies_in_storage(x_object, x) || (y && !lies_in_storage(y_object, *y))) return nb::none();
  const auto pattern = patterns_.find({operation, x.element().type, x.gpu()});
  if (pattern == patterns_.end()) return nb::none();
  const nb::object result = empty_like_(pattern->second);
  const Request call{operation, exact, kEveryAxis, exchange_, 0, false};
  return run(call, x, y ? &*y : nullptr, result, nb::none()) ? result : nb::none();
}

}  // namespace dotbench::python
