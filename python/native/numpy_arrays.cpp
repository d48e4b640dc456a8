#include "numpy_arrays.hpp"

namespace dotbench::python {
namespace {

// How PyArray_Descr and PyArrayObject begin, in NumPy 1 and 2.
struct DtypeObject {
  PyObject head;
  PyObject* scalar_type;
  char kind, letter, byte_order, unused;
  int number;
};
struct ArrayObject {
  PyObject head;
  const char* first;
  int rank;
  const Py_ssize_t* shape;
  const Py_ssize_t* strides;
  PyObject* base;
  const DtypeObject* dtype;
};

constexpr int kBuiltInTypes = 24;

// The references are never given back, since Python may be gone by then.
struct {
  nb::handle array_type, empty;
  const ElementType* element_by_number[kBuiltInTypes] = {};
  nb::handle dtypes[kTypeLimit];
} numpy;

}  // namespace

void serve_numpy(const nb::object& module) {
  if (numpy.array_type.is_valid()) return;
  const auto learn = [&](const ElementType& element) {
    nb::object dtype = module.attr("dtype")(element.name);
    const int number = nb::cast<int>(dtype.attr("num"));
    if (number < kBuiltInTypes) numpy.element_by_number[number] = &element;
    numpy.dtypes[element.type] = dtype.release();
  };
  for (const ElementType& element : kElementTypes) {
    if (element.type != DOTBENCH_BF16) learn(element);
  }
  for (const ElementType& element : kIndexTypes) learn(element);
  numpy.empty = nb::getattr(module, "empty").release();
  numpy.array_type = nb::getattr(module, "ndarray").release();
}

bool is_numpy_array(nb::handle object) { return object.type().is(numpy.array_type); }

std::optional<NumPyLayout> numpy_layout(nb::handle object) {
  if (!is_numpy_array(object)) return std::nullopt;
  const auto& array = *reinterpret_cast<const ArrayObject*>(object.ptr());
  const int number = array.dtype->number;
  if (number < 0 || number >= kBuiltInTypes || array.dtype->byte_order != '=') return std::nullopt;
  const ElementType* const element = numpy.element_by_number[number];
  if (element == nullptr) return std::nullopt;
  for (int d = 0; d < array.rank; ++d) {
    if ((array.strides[d] & (element->bytes - 1)) != 0) return std::nullopt;
  }
  return NumPyLayout{element, array.first, array.rank, array.shape, array.strides};
}

nb::object empty_numpy_array(const nb::tuple& shape, const ElementType& element) {
  return numpy.empty(shape, numpy.dtypes[element.type]);
}

}  // namespace dotbench::python
