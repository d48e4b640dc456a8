#include "call.hpp"

#include <algorithm>
#include <optional>
#include <stdexcept>

namespace dotbench::python {
namespace {

std::string device_name(const Array& array) {
  return array.gpu() < 0 ? "the CPU" : "GPU " + std::to_string(array.gpu());
}

// Such a call ends sooner than it might get the GIL back.
bool is_short(const dotbench_view& view) {
  constexpr double kMostTerms = 4096;
  double terms = 1;
  for (int d = 0; d < view.rank; ++d)
    terms *= static_cast<double>(std::max<std::int64_t>(view.shape[d], 1));
  return terms <= kMostTerms;
}

}  // namespace

void check_beside(const Array& x, const char* name, const Array& other, const ElementType& type) {
  if (other.gpu() != x.gpu()) {
    throw std::invalid_argument("x is on " + device_name(x) + ", but " + name + " is on " +
                                device_name(other));
  }
  if (other.element().type != type.type) {
    throw nb::type_error((std::string("x is ") + x.element().name + ", so " + name + " must be " +
                          type.name + ", not " + other.element().name)
                             .c_str());
  }
}

void check_out(const Array& out, const Array& x, const Array* y, std::int64_t results) {
  // A subclass may have told Python of another shape than its memory has.
  if (out.size_without(DOTBENCH_ALL_AXES) != results) {
    throw nb::value_error("out does not have one element for each result");
  }
  if (!out.is_row_major()) throw nb::value_error("out must be contiguous and row-major");
  if (out.overlaps(x) || (y != nullptr && out.overlaps(*y))) {
    throw nb::value_error("out must not lie within the memory of an input");
  }
}

dotbench_options options_for(const Request& call, const Array& x) {
  if (x.gpu() < 0) return {call.exact, DOTBENCH_CPU, 0, 0, nullptr};
  auto* stream = reinterpret_cast<void*>(call.stream);
  if (call.exchange != nullptr &&
      call.exchange->current_stream(nb::device::cuda::value, x.gpu(), &stream) != 0) {
    throw nb::python_error();
  }
  return {call.exact, DOTBENCH_GPU, 0, x.gpu(), stream};
}

void require_success(int status) {
  if (status == DOTBENCH_BAD_ARGUMENT) throw std::invalid_argument(dotbench_last_error());
  if (status != DOTBENCH_OK) throw std::runtime_error(dotbench_last_error());
}

bool takes_y(int operation) {
  return std::any_of(std::begin(kOperations), std::end(kOperations), [&](const Operation& each) {
    return each.number == operation && each.takes_y;
  });
}

bool run(const Request& call, const Array& x, const Array* y, nb::handle out_object,
         nb::handle narrow_object) {
  if (y != nullptr) check_beside(x, "y", *y, x.element());
  const Operands operands(x, y != nullptr ? *y : x, call.axes);
  const Array out("out", out_object, call.exchange);
  check_beside(x, "out", out, result_of(call.operation, x.element()));
  check_out(out, x, y, operands.results());
  std::optional<Array> narrow;
  if (!narrow_object.is_none()) {
    narrow.emplace("out", narrow_object, call.exchange);
    check_beside(x, "out", *narrow, narrow->element());
    check_out(*narrow, x, y, operands.results());
    if (narrow->element().bytes != 2 || out.element().type != DOTBENCH_F32 ||
        x.element().code == nb::dlpack::dtype_code::Complex) {
      throw nb::type_error("only float32 results of real numbers narrow, and only to 16 bits");
    }
  }
  if (!operands.fit()) return false;
  run_checked(call, x, operands, y != nullptr, out, narrow ? &*narrow : nullptr);
  return true;
}

void run_checked(const Request& call, const Array& x, const Operands& operands, bool has_y,
                 const Array& out, const Array* narrow) {
  const dotbench_options options = options_for(call, x);
  const dotbench_view x_view = operands.x(), y_view = operands.y();
  const dotbench_view* const y_or_null = has_y ? &y_view : nullptr;
  void* const results = const_cast<void*>(out.view().first);

  std::optional<nb::gil_scoped_release> other_threads_run;
  if (x.gpu() >= 0 || !is_short(x_view)) other_threads_run.emplace();
  c::NarrowResults into{};
  if (narrow != nullptr) into = {const_cast<void*>(narrow->view().first), narrow->element().type};
  require_success(dotbench_detail_reduce(call.operation, &x_view, y_or_null, operands.axes(),
                                         results, into, &options));
  if (call.wait) require_success(dotbench_wait(&options));
}

const ElementType& result_of(int operation, const ElementType& element) {
  const int type = dotbench_result_type(operation, element.type);
  for (const ElementType& result : kElementTypes) {
    if (result.type == type) return result;
  }
  throw nb::value_error("this operation has no floating-point result");
}

}  // namespace dotbench::python
