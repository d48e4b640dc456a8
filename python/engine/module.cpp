// dotbench._engine: makes this Python a worker of the dotbench program. It is for _worker.py alone.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "engine/worker.hpp"
#include "model/names.hpp"
#include "model/selection.hpp"
#include "support/build_info.hpp"

namespace dotbench::bench {
namespace {

namespace nb = nanobind;
using Address = std::uintptr_t;
using detail::KernelEntry;

Deadline* current_deadline = nullptr;

// The engine runs without the GIL, and knows no Python exception.
template <class Work>
auto in_python(const Work& work) {
  const nb::gil_scoped_acquire gil;
  try {
    return work();
  } catch (const nb::python_error& error) {
    const nb::module_ errors = nb::module_::import_("dotbench._errors");
    const nb::object frames = error.traceback();
    const auto text = nb::cast<std::string>(
        errors.attr("describe")(error.value(), frames.is_valid() ? frames : nb::none()));
    if (error.matches(errors.attr("CannotLoad"))) throw UsageError(text);
    if (error.matches(errors.attr("Unsupported"))) throw Unsupported(text);
    if (error.matches(errors.attr("BadResult"))) throw BadResult(text);
    throw KernelRaised(text);
  }
}

// The engine's side of a _binding.Binding.
struct Binding {
  struct Slot {
    nb::object call;
    nb::object returned = {};
    nb::object copied = {};  // Kept, since its copy may still be queued.
  };

  nb::object python;
  std::map<void*, Slot> slots = {};  // By the address of the result.
  Scalar format = Scalar::f32;

  void run(void* result) {
    auto slot = slots.find(result);
    if (slot == slots.end()) {
      slot = slots.emplace(result, Slot{python.attr("call_for")(reinterpret_cast<Address>(result))})
                 .first;
    }
    slot->second.returned = slot->second.call();
  }

  void copy_returned(void* result, Device& device, Index count) {
    Slot& slot = slots.at(result);
    const nb::object found = python.attr("locate")(slot.returned);
    if (found.is_none()) return;
    const auto [array, address, type] =
        nb::cast<std::tuple<nb::object, Address, std::string>>(found);
    slot.copied = array;
    format = part_scalar(parse_type(type));
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    device.queue_copy(result, reinterpret_cast<const void*>(address), count * size_of(format));
  }

  Scalar collect(Device& device, Index count) {
    for (const auto& [result, slot] : slots) copy_returned(result, device, count);
    python.attr("refresh_inputs")();
    return format;
  }
};

Kernel bind(nb::handle declared, const KernelArguments& given, const Call& call, Device& device) {
  const detail::UntypedCall& at = given.call;
  const auto address = [](const void* memory) { return reinterpret_cast<Address>(memory); };
  const bool on_gpu = device.kind() == DeviceKind::gpu;
  const std::shared_ptr<Binding> binding(
      new Binding{
          nb::module_::import_("dotbench._binding")
              .attr("Binding")(
                  declared, given.parameters, nb::make_tuple(address(at.x), at.ldx, at.incx),
                  nb::make_tuple(address(at.y), at.ldy, at.incy), nb::make_tuple(at.rows, at.n),
                  nb::make_tuple(address(at.scratch), given.scratch_bytes),
                  on_gpu ? device.index() : -1, address(at.stream),
                  nb::make_tuple(address(at.index), address(at.starts), at.outputs, at.columns,
                                 at.base, call.index.bits),
                  at.eps)},
      [](Binding* unused) { in_python([unused] { delete unused; }); });
  if (operation(call.op).takes_ddof) binding->python.attr("offer")("ddof", call.ddof);
  Kernel kernel;
  kernel.model.result = binding->format =
      part_scalar(parse_type(nb::cast<std::string>(binding->python.attr("result_type"))));
  kernel.needs_host_clock = on_gpu && nb::cast<bool>(binding->python.attr("has_own_stream"));
  kernel.collect = [binding, &device, count = result_count(call)] {
    return in_python([&] { return binding->collect(device, count); });
  };
  // A result that is wanted on the host has to get there within the timed stretch.
  const bool fetches = on_gpu && call.result_on == ResultOn::host;
  kernel.run = [binding, fetches, &device, count = result_count(call)](void* result) {
    in_python([&] {
      binding->run(result);
      if (fetches) binding->copy_returned(result, device, count);
    });
  };
  return kernel;
}

// Its texts point into `declared`.
KernelEntry options_of(nb::handle declared) {
  KernelEntry entry;
  const auto read = [&](const char* name, auto& field) {
    const nb::object value = declared.attr(name);
    if (!value.is_none()) field = nb::cast<std::remove_reference_t<decltype(field)>>(value);
  };
  read("name", entry.name);
  read("op", entry.op);
  read("type", entry.type);
  read("min_length", entry.min_length);
  read("max_length", entry.max_length);
  read("length_multiple", entry.length_multiple);
  read("aligned", entry.alignment);
  read("zeroed_scratch", entry.zeroed_scratch);
  read("cleared_result", entry.cleared_result);
  read("strided", entry.strided);
  read("row_wise", entry.row_wise);
  read("shared_y", entry.shared_y);
  read("with_y", entry.with_y);
  read("any_base", entry.any_base);
  entry.wide_indices = true;
  read("repeatable", entry.repeatable);
  read("batch_invariant", entry.batch_invariant);
  read("twice_precision", entry.twice_precision);
  read("unscaled", entry.unscaled);
  read("input_bits", entry.input_bits);
  read("accumulator_bits", entry.accumulator_bits);
  for (const auto& [name, values] : nb::dict(declared.attr("params"))) {
    for (const nb::handle value : values) {
      detail::append(entry.choices,
                     new KernelEntry::Choice{
                         {nb::cast<const char*>(name), nb::cast<Index>(nb::int_(value))}, nullptr});
    }
  }
  return entry;
}

// A declaration lives as long as the worker.
UserKernel kernel_of(nb::handle declared) {
  UserKernel kernel;
  kernel.options = options_of(declared.inc_ref());
  kernel.device =
      nb::cast<std::string>(declared.attr("device")) == "gpu" ? DeviceKind::gpu : DeviceKind::cpu;
  kernel.flushes_subnormals =
      kernel.device == DeviceKind::cpu && nb::cast<std::string>(declared.attr("arrays")) == "jax";
  kernel.is_peer = nb::cast<bool>(declared.attr("is_peer"));
  kernel.scratch_bytes = [declared](Index n, Index rows) {
    return in_python(
        [&] { return nb::cast<std::size_t>(declared.attr("scratch_bytes")(n, rows)); });
  };
  kernel.bind = [declared](const KernelArguments& given, const Call& call, Device& device) {
    return in_python([&] { return bind(declared, given, call, device); });
  };
  kernel.framework = [declared] {
    return in_python([&] { return nb::cast<std::string>(declared.attr("framework")()); });
  };
  return kernel;
}

void serve(nb::handle load) {
  const auto load_file = [load](const UserFile& file, Deadline& deadline) {
    return in_python([&] {
      current_deadline = &deadline;
      const nb::object found = load(nb::bytes(file.library.data(), file.library.size()));
      LoadedFile loaded;
      for (const nb::handle declared : found[0]) loaded.kernels.push_back(kernel_of(declared));
      for (const nb::handle path : found[1]) loaded.imports.emplace_back(nb::bytes(path).c_str());
      return loaded;
    });
  };
  const nb::gil_scoped_release no_gil;
  serve_requests({load_file});
}

nb::ndarray<> dlpack(Address address, const std::string& type,
                     const std::vector<std::size_t>& shape,
                     const std::vector<std::int64_t>& strides, int gpu) {
  using Code = nb::dlpack::dtype_code;
  const Code code = type[0] == 'u'   ? Code::UInt
                    : type[0] == 'i' ? Code::Int
                    : type[0] == 'b' ? Code::Bfloat
                                     : Code::Float;
  const auto bits = static_cast<std::uint8_t>(std::stoi(type.substr(type[0] == 'b' ? 2 : 1)));
  return {reinterpret_cast<void*>(address),  // NOLINT(performance-no-int-to-ptr)
          shape.size(),
          shape.data(),
          nb::handle(),
          strides.data(),
          {static_cast<std::uint8_t>(code), bits, 1},
          gpu < 0 ? nb::device::cpu::value : nb::device::cuda::value,
          std::max(gpu, 0)};
}

// What the rest of the package needs to know of each.
nb::dict operations() {
  const std::vector<Op> declarable = declarable_ops();
  nb::dict all;
  for (const Op op : all_ops()) {
    const Operation& stated = operation(op);
    nb::dict facts;
    facts["reads_y"] = stated.reads_y;
    facts["takes_index"] = stated.takes_index;
    facts["takes_starts"] = stated.takes_starts;
    facts["is_ragged"] = stated.is_ragged;
    facts["takes_matrices"] = stated.takes_matrices;
    facts["takes_batch"] = stated.takes_batch;
    facts["takes_axis"] = stated.takes_axis;
    facts["takes_ddof"] = stated.takes_ddof;
    facts["gives_rows"] = stated.gives_rows;
    facts["takes_eps"] = stated.takes_eps;
    facts["takes_empty"] = stated.takes_empty;
    facts["has_signed_terms"] = stated.has_signed_terms;
    facts["gives_index"] = stated.gives_index;
    facts["declarable"] = admits(declarable, op);
    all[stated.name] = facts;
  }
  return all;
}

nb::list real_types() {
  nb::list names;
  for (const Type type : kAllTypes) {
    if (parts_of(type) == 1) names.append(row_of(type).name);
  }
  return names;
}

}  // namespace

NB_MODULE(_engine, module) {  // NOLINT(performance-unnecessary-value-param)
  module.attr("VERSION") = build_info::version;
  module.attr("COMMIT") = build_info::commit;
  module.def("operations", &operations);
  module.def("real_types", &real_types);
  module.def("serve", &serve);
  module.def("dlpack", &dlpack, nb::rv_policy::reference);
  module.def("renew_deadline", [] {
    if (current_deadline != nullptr) ++current_deadline->step;
  });
}

}  // namespace dotbench::bench
