#include "ragged.hpp"

#include <optional>

#include "call.hpp"
#include "dotbench/ragged/workspace.hpp"

namespace dotbench::python {
namespace {

// An array that may be None.
class Operand {
 public:
  Operand(const char* name, nb::handle object, const Exchange* exchange, const Array& x,
          bool is_index = false) {
    if (object.is_none()) return;
    array_.emplace(name, object, exchange, is_index);
    check_beside(x, name, *array_, is_index ? array_->element() : x.element());
    view_ = array_->view();
  }

  const dotbench_view* view() const { return array_ ? &view_ : nullptr; }
  // Of a vector. The library refuses anything else.
  std::int64_t length() const { return array_ && view_.rank == 1 ? view_.shape[0] : 0; }

 private:
  std::optional<Array> array_;
  dotbench_view view_{};
};

void add(bool exact, int base, nb::handle x_object, nb::handle y_object, nb::handle index_object,
         nb::handle starts_object, nb::handle out_object, nb::handle workspace_object,
         nb::handle exchange, std::uintptr_t stream, bool wait) {
  const Request call{DOTBENCH_SUM, exact, kEveryAxis, exchange_in(exchange), stream, wait};
  const Array x("x", x_object, call.exchange), out("out", out_object, call.exchange);
  const bool has_starts = !starts_object.is_none(),
             is_product = has_starts && !index_object.is_none();
  const Operand y(is_product ? "the matrix" : "y", y_object, call.exchange, x);
  const Operand index(is_product ? "the matrix" : "index", index_object, call.exchange, x, true);
  const Operand starts(is_product ? "the matrix" : "starts", starts_object, call.exchange, x, true);
  const dotbench_view x_view = x.view(), out_view = out.view();
  const std::int64_t outputs = has_starts          ? starts.length() - 1
                               : out_view.rank > 0 ? out_view.shape[0]
                                                   : 0;
  check_beside(x, "out", out, result_of(call.operation, x.element()));
  check_out(out, x, nullptr, std::max<std::int64_t>(outputs, 0) * x.size_without(0));

  std::optional<Array> workspace_array;
  dotbench_workspace workspace{};
  if (!workspace_object.is_none()) {
    const auto [begin, end] =
        workspace_array.emplace("the workspace", workspace_object, call.exchange).addresses();
    workspace = {const_cast<void*>(workspace_array->view().first), end - begin};
  }
  const dotbench_workspace* const given = workspace_array ? &workspace : nullptr;
  void* const results = const_cast<void*>(out_view.first);
  const dotbench_options options = options_for(call, x);

  const nb::gil_scoped_release other_threads_run;
  const auto queue = [&] {
    if (is_product) {
      return dotbench_spmv(y.view(), index.view(), starts.view(), base, &x_view, results, given,
                           &options);
    }
    return has_starts ? dotbench_segment_sum(&x_view, y.view(), starts.view(), base, results, given,
                                             &options)
                      : dotbench_scatter_add(&x_view, y.view(), index.view(), base, results,
                                             outputs, given, &options);
  };
  require_success(queue());
  if (wait) require_success(dotbench_wait(&options));
}

void wait_beside(nb::handle like, nb::handle exchange, std::uintptr_t stream, bool wait) {
  const Request call{DOTBENCH_SUM, false, kEveryAxis, exchange_in(exchange), stream, wait};
  const dotbench_options options = options_for(call, Array("the array", like, call.exchange));
  const nb::gil_scoped_release other_threads_run;
  require_success(dotbench_wait(&options));
}

}  // namespace

void add_ragged_functions(nb::module_& module) {
  const nb::arg value;
  const auto optional = nb::arg().none();
  module.def("add_ragged", add, value, value, value, optional, optional, optional, value, optional,
             optional, value, value);
  module.def("wait", wait_beside, value, optional, value, value);
  module.def("scatter_bytes", detail::ragged::scatter_bytes);
  module.def("segment_bytes", detail::ragged::segment_bytes);
}

}  // namespace dotbench::python
