// NumPy's arrays, read through its binary interface. DLPack takes longer than a short sum does.
#pragma once

#include <optional>

#include "array.hpp"

namespace dotbench::python {

// Until this is called, no object counts as an array.
void serve_numpy(const nb::object& numpy);

// Not of a subclass, which may hold more than its memory shows, such as a mask.
bool is_numpy_array(nb::handle object);

struct NumPyLayout {
  const ElementType* element;
  const char* first;
  int rank;
  const Py_ssize_t* shape;
  const Py_ssize_t* strides;  // In bytes.
};

// Nothing unless it is an array of our elements or indices, with the machine's byte order and
// strides of whole elements.
std::optional<NumPyLayout> numpy_layout(nb::handle object);

nb::object empty_numpy_array(const nb::tuple& shape, const ElementType& element);

}  // namespace dotbench::python
