// One call of the C interface on Python's arrays.
#pragma once

#include "array.hpp"

namespace dotbench::python {

struct Request {
  int operation;
  bool exact;
  int axis;
  const Exchange* exchange;  // If there is one, it reads the arrays and gives the stream.
  std::uintptr_t stream;
  bool wait;
};

// `y` may be None. Raises Python's exceptions.
void run(const Request& call, const Array& x, nb::handle y, nb::handle out);

const ElementType& result_of(int operation, const ElementType& element);

}  // namespace dotbench::python
