// The module dotbench._native, which _native.pyi describes.
#include "call.hpp"
#include "torch_shortcut.hpp"

namespace dotbench::python {
namespace {

nb::dict result_types(int operation) {
  nb::dict names;
  for (const ElementType& element : kElementTypes) {
    names[element.name] = result_of(operation, element).name;
  }
  return names;
}

bool can_exchange(nb::handle capsule) { return exchange_in(capsule) != nullptr; }

void reduce(int operation, bool exact, nb::handle x, nb::handle y, int axis, nb::handle out,
            nb::handle exchange, std::uintptr_t stream, bool wait) {
  const Request call{operation, exact, axis, exchange_in(exchange), stream, wait};
  run(call, Array("x", x, call.exchange), y, out);
}

}  // namespace
}  // namespace dotbench::python

NB_MODULE(_native, module) {
  using namespace dotbench::python;
  nb::set_leak_warnings(false);  // torch.compile keeps what it has seen until the process ends.
  module.attr("DOT") = int{DOTBENCH_DOT};
  module.attr("DOTC") = int{DOTBENCH_DOTC};
  module.attr("SUM") = int{DOTBENCH_SUM};
  module.attr("MEAN") = int{DOTBENCH_MEAN};
  module.attr("ASUM") = int{DOTBENCH_ASUM};
  module.attr("NRM2") = int{DOTBENCH_NRM2};
  module.attr("ALL_AXES") = int{DOTBENCH_ALL_AXES};
  module.def("result_types", result_types);

  const nb::arg value;
  const auto optional = nb::arg().none();
  module.def("can_exchange", can_exchange, optional);
  module.def("reduce", reduce, value, value, value, optional, value, value, optional, value, value);
  nb::class_<TorchShortcut>(module, "TorchShortcut")
      .def(nb::init<nb::object>())
      .def("serve", &TorchShortcut::serve)
      .def("reduce", &TorchShortcut::reduce, value, value, optional, optional, optional, optional);
}
