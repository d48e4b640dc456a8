// The module dotbench._native, which _native.pyi describes.
#include <optional>

#include "call.hpp"
#include "ragged.hpp"
#include "shortcut.hpp"

namespace dotbench::python {
namespace {

nb::dict result_types(int operation) {
  nb::dict names;
  for (const ElementType& element : kElementTypes) {
    if (dotbench_result_type(operation, element.type) == 0) continue;
    names[element.name] = result_of(operation, element).name;
  }
  return names;
}

bool can_exchange(nb::handle capsule) { return exchange_in(capsule) != nullptr; }

bool reduce(int operation, bool exact, AxisSet axes, nb::handle x_object, nb::handle y_object,
            nb::handle out, nb::handle narrow, nb::handle exchange, std::uintptr_t stream,
            bool wait) {
  const Request call{operation, exact, axes, exchange_in(exchange), stream, wait};
  const Array x("x", x_object, call.exchange);
  std::optional<Array> y;
  if (!y_object.is_none()) y.emplace("y", y_object, call.exchange);
  return run(call, x, y ? &*y : nullptr, out, narrow);
}

}  // namespace
}  // namespace dotbench::python

NB_MODULE(_native, module) {
  using namespace dotbench::python;
  nb::set_leak_warnings(false);  // torch.compile keeps what it has seen until the process ends.
  for (const Operation& operation : kOperations) module.attr(operation.name) = operation.number;
  module.def("takes_y", takes_y);
  module.def("result_types", result_types);

  const nb::arg value;
  const auto optional = nb::arg().none();
  module.def("can_exchange", can_exchange, optional);
  module.def("reduce", reduce, value, value, value, value, optional, value, optional, optional,
             value, value);
  add_ragged_functions(module);
  add_shortcut_functions(module);
}
