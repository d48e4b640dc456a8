#include "shortcut.hpp"

#include <algorithm>
#include <optional>

#include "call.hpp"
#include "numpy_arrays.hpp"
#include "torch_tensors.hpp"

namespace dotbench::python {
namespace {

TorchTensors* torch = nullptr;  // Never deleted, since Python may be gone by then.

void serve_torch(const nb::object& module, nb::handle exchange, const nb::tuple& watchers,
                 const nb::object& allocator_for) {
  if (torch == nullptr) torch = new TorchTensors(module, exchange, watchers, allocator_for);
}

// Nothing unless `axis` is None, or names dimensions once each by an int or a tuple of them.
std::optional<AxisSet> axes_in(nb::handle axis, int rank) {
  if (axis.is_none()) return kEveryAxis;
  AxisSet axes = 0;
  const auto add = [&](nb::handle each) {
    int number = 0;
    if (!PyLong_CheckExact(each.ptr()) || !nb::try_cast(each, number)) return false;
    if (number < -rank || number >= rank) return false;
    const AxisSet bit = AxisSet{1} << (number < 0 ? number + rank : number);
    return (std::exchange(axes, axes | bit) & bit) == 0;
  };
  if (!PyTuple_CheckExact(axis.ptr())) return add(axis) ? std::optional(axes) : std::nullopt;
  for (const nb::handle each : nb::borrow<nb::tuple>(axis)) {
    if (!add(each)) return std::nullopt;
  }
  return axes;
}

nb::tuple tuple_of(const std::int64_t* numbers, int count) {
  auto tuple = nb::steal<nb::tuple>(PyTuple_New(count));
  if (!tuple.is_valid()) throw nb::python_error();
  for (int d = 0; d < count; ++d) {
    if (PyTuple_SetItem(tuple.ptr(), d, nb::int_(numbers[d]).release().ptr()) != 0) {
      throw nb::python_error();
    }
  }
  return tuple;
}

// A row-major array beside x.
nb::object empty(const std::int64_t* shape, int rank, const ElementType& element, const Array& x,
                 bool is_tensor) {
  const nb::tuple lengths = tuple_of(shape, rank);
  if (!is_tensor) return empty_numpy_array(lengths, element);
  if (rank == 0) return torch->empty(lengths, lengths, element, x.gpu());
  std::int64_t strides[Array::kMostDimensions];
  strides[rank - 1] = 1;
  for (int d = rank - 1; d > 0; --d) strides[d - 1] = strides[d] * shape[d];
  return torch->empty(lengths, tuple_of(strides, rank), element, x.gpu());
}

nb::object reduce_plain(Request call, nb::handle x_object, nb::handle y_object, nb::handle axis,
                        bool keepdims) {
  const bool is_tensor = call.exchange != nullptr, has_y = !y_object.is_none();
  const Array x("x", x_object, call.exchange);
  if (is_tensor && !torch->holds_values(x_object, x)) return nb::none();
  std::optional<Array> other;
  if (has_y && !y_object.is(x_object)) {
    other.emplace("y", y_object, call.exchange);
    if (is_tensor && !torch->holds_values(y_object, *other)) return nb::none();
    check_beside(x, "y", *other, x.element());
  }
  const Array& y = other ? *other : x;

  const int rank = std::max(x.rank(), y.rank());
  const std::optional<AxisSet> axes = axes_in(axis, rank);
  if (!axes) return nb::none();
  const Operands operands(x, y, *axes);
  if (!operands.fit() || operands.results() == 0) return nb::none();

  std::int64_t shape[Array::kMostDimensions];
  int result_rank = 0;
  const std::int64_t* kept = operands.x().shape;
  for (int d = 0; d < rank; ++d) {
    const bool is_reduced = (*axes >> d & 1U) != 0;
    if (keepdims || !is_reduced) shape[result_rank++] = is_reduced ? 1 : *kept++;
  }
  nb::object result =
      empty(shape, result_rank, result_of(call.operation, x.element()), x, is_tensor);
  run_checked(call, x, operands, has_y, Array("the result", result, call.exchange), nullptr);
  return result;
}

nb::object reduce_by_shortcut(int operation, bool exact, nb::handle x, nb::handle y,
                              nb::handle axis, nb::handle keepdims) {
  if (!PyBool_Check(keepdims.ptr())) return nb::none();
  const bool has_other = takes_y(operation) && !y.is(x);
  Request call{operation, exact, kEveryAxis, nullptr, 0, false};
  if (is_numpy_array(x)) {
    if (has_other && !is_numpy_array(y)) return nb::none();
  } else {
    if (torch == nullptr || !torch->is_tensor(x) || torch->is_watched()) return nb::none();
    if (!torch->is_plain(x) || (has_other && !torch->is_plain(y))) return nb::none();
    call.exchange = torch->exchange();
  }
  // What cannot be read here, such as a batch of vmap, may suit an operator. If not, the package's
  // Python meets the same error.
  try {
    return reduce_plain(call, x, y, axis, keepdims.is(Py_True));
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_Exception)) throw;
  } catch (const nb::builtin_exception&) {
    return nb::none();
  }
  return nb::none();
}

}  // namespace

void add_shortcut_functions(nb::module_& module) {
  const nb::arg value;
  const auto optional = nb::arg().none();
  module.def("serve_numpy", serve_numpy);
  module.def("serve_torch", serve_torch);
  module.def("reduce_by_shortcut", reduce_by_shortcut, value, value, optional, optional, optional,
             optional);
}

}  // namespace dotbench::python
