#include "torch_shortcut.hpp"

#include "call.hpp"

namespace dotbench::python {
namespace {

// Python finds an attribute sooner by such a name.
nb::object interned(const char* name) { return nb::module_::import_("sys").attr("intern")(name); }

}  // namespace

TorchShortcut::TorchShortcut(const nb::object& torch, nb::handle exchange)
    : exchange_(exchange_in(exchange)),
      empty_like_(torch.attr("empty_like")),
      forward_ad_(torch.attr("autograd").attr("forward_ad")),
      requires_grad_(interned("requires_grad")),
      is_neg_(interned("is_neg")),
      current_level_(interned("_current_level")) {}

void TorchShortcut::learn(int operation, nb::handle x_object, nb::handle result) {
  const Array x("x", x_object, exchange_);
  const std::tuple key(operation, x.element().type, x.gpu());
  // A complex tensor would need one more check, for a lazy conjugate.
  if (x.element().code == nb::dlpack::dtype_code::Complex || patterns_.count(key) != 0) return;
  const nb::object pattern = empty_like_(result);
  pattern.attr("untyped_storage")().attr("resize_")(0);  // It must not keep a graph's memory.
  patterns_.emplace(key, pattern);
}

bool TorchShortcut::needs_care(nb::handle tensor) const {
  return nb::cast<bool>(tensor.attr(requires_grad_)) || nb::cast<bool>(tensor.attr(is_neg_)());
}

nb::object TorchShortcut::reduce(int operation, bool exact, nb::handle x_object,
                                 nb::handle y) const {
  const bool may_have_tangents = nb::cast<int>(forward_ad_.attr(current_level_)) >= 0;
  if (may_have_tangents || needs_care(x_object) || (!y.is_none() && needs_care(y)))
    return nb::none();
  const Array x("x", x_object, exchange_);
  const auto pattern = patterns_.find({operation, x.element().type, x.gpu()});
  if (pattern == patterns_.end()) return nb::none();
  nb::object result = empty_like_(pattern->second);
  run({operation, exact, DOTBENCH_ALL_AXES, exchange_, 0, false}, x, y, result);
  return result;
}

}  // namespace dotbench::python
