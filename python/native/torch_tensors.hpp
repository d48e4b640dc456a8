// Which of PyTorch's tensors need no care, and how to make one quickly.
#pragma once

#include <vector>

#include "array.hpp"

namespace dotbench::python {

class TorchTensors {
 public:
  // _native.pyi describes the arguments, at serve_torch.
  TorchTensors(const nb::object& torch, nb::handle exchange, const nb::tuple& watchers,
               nb::object allocator_for);

  const Exchange* exchange() const { return exchange_; }
  // Not of a subclass.
  bool is_tensor(nb::handle object) const { return object.type().is(tensor_type_); }
  // Whether it is a tensor that needs no gradient and is no lazy negation.
  bool is_plain(nb::handle object) const;
  // Whether PyTorch's operations may be recorded or changed now.
  bool is_watched() const;
  // Whether the memory that `array` describes is there, and holds the tensor's values.
  bool holds_values(nb::handle tensor, const Array& array) const;
  nb::object empty(const nb::tuple& shape, const nb::tuple& strides, const ElementType& element,
                   int gpu);

 private:
  const Exchange* exchange_;
  nb::object tensor_type_, forward_ad_, allocator_for_;
  std::vector<nb::object> watchers_;
  // Python finds an attribute sooner by an interned name, and need not find these methods at all.
  nb::object requires_grad_, current_level_;
  nb::object is_neg_, is_conj_, untyped_storage_, data_ptr_, nbytes_;
  nb::object dtypes_[kTypeLimit];
  std::vector<nb::object> allocators_;  // The CPU's, and then each GPU's.
};

}  // namespace dotbench::python
