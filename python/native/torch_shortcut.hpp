// On a short vector, most of a call's time is the host's. So the usual call on PyTorch's tensors
// skips the package's Python, and leaves any tensor that needs care to it.
#pragma once

#include <map>
#include <tuple>

#include "array.hpp"

namespace dotbench::python {

class TorchShortcut {
 public:
  void serve(const nb::object& torch, nb::handle exchange, nb::tuple watchers);
  void learn(int operation, nb::handle x, nb::object allocator);
  nb::object reduce(int operation, bool exact, nb::handle x, nb::handle y);

 private:
  bool is_plain_tensor(nb::handle object) const;
  bool lies_in_storage(nb::handle tensor, const Array& array) const;
  nb::object reduce_plain(int operation, bool exact, nb::handle x, nb::handle y) const;
  bool is_watched() const;

  const Exchange* exchange_ = nullptr;
  nb::object tensor_type_, forward_ad_;
  nb::tuple watchers_;
  // Python finds an attribute sooner by an interned name, and need not find these methods at all.
  nb::object requires_grad_, current_level_;
  nb::object is_neg_, untyped_storage_, data_ptr_, nbytes_;
  // What makes a result, by operation, type and GPU.
  std::map<std::tuple<int, int, int>, nb::object> allocators_;
};

}  // namespace dotbench::python
