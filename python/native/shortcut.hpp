// On a short array, most of a call's time is the host's. So the usual call on NumPy's and PyTorch's
// arrays skips the package's Python, and leaves to it whatever needs care or a message.
#pragma once

#include <nanobind/nanobind.h>

namespace dotbench::python {

// _native.pyi describes them.
void add_shortcut_functions(nanobind::module_& module);

}  // namespace dotbench::python
