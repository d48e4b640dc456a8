// Scatters, segmented sums and sparse products on Python's arrays. _native.pyi describes them.
#pragma once

#include <nanobind/nanobind.h>

namespace dotbench::python {

void add_ragged_functions(nanobind::module_& module);

}  // namespace dotbench::python
