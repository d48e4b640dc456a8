// On a short vector, most of a call's time is the host's. So the usual call on PyTorch's tensors
// skips the package's Python, and leaves any tensor that needs care to it.
#pragma once

#include <map>
#include <tuple>

#include "array.hpp"

namespace dotbench::python {

class TorchShortcut {
 public:
  TorchShortcut(const nb::object& torch, nb::handle exchange);

  void learn(int operation, nb::handle x, nb::handle result);
  nb::object reduce(int operation, bool exact, nb::handle x, nb::handle y) const;

 private:
  bool needs_care(nb::handle tensor) const;

  const Exchange* exchange_;
  nb::object empty_like_, forward_ad_;
  nb::object requires_grad_, is_neg_, current_level_;  // Names of attributes.
  // A tensor like the result, by operation, type and GPU: empty_like is the fastest allocation.
  std::map<std::tuple<int, int, int>, nb::object> patterns_;
};

}  // namespace dotbench::python
