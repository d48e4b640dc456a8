#include "commands/selection.hpp"

#include <cstdint>

#include "cases/names.hpp"
#include "devices/host_limits.hpp"

namespace dotbench::bench {
namespace {

void read_device(Selection& selection, const std::string& text) {
  const bool index = !text.empty() && text.find_first_not_of("0123456789") == std::string::npos;
  const bool uuid = text.rfind("GPU-", 0) == 0 || text.rfind("MIG-", 0) == 0;
  if (!index && !uuid && text != "cpu" && text != "gpu") {
    throw UsageError("there is no device '" + text +
                     "'. Use cpu, gpu, or a GPU's index or UUID as `dotbench list` shows them.");
  }
  selection.device = text == "cpu" ? DeviceKind::cpu : DeviceKind::gpu;
  selection.gpu = index || uuid ? text : "";
}

}  // namespace

std::vector<Flag> selection_flags(Selection& selection) {
  selection.threads = default_threads();
  Selection* const s = &selection;
  return {
      {"--device", "cpu|gpu|INDEX|UUID", "Only this device (default: the first GPU and the CPU)",
       Takes::one, [s](const std::string& text) { read_device(*s, text); }},
      {"--variant", "NAME,..", "Variants, as `dotbench list` names them", Takes::list,
       [s](const std::string& text) { s->variants.push_back(text); }},
      list_flag("--op", "OP,..", "dot, dotc, gather, batched, iamax, iamin, gemm", s->ops,
                parse_op),
      list_flag("--type", "TYPE,..", "f32, f64, f16, bf16, c64, c128", s->types, parse_type),
      list_flag("--size", "N,..", "The length of a sum, as 1000000, 1e6 or 2^20", s->sizes,
                parse_size),
      list_flag("--stride", "K,..",
                "The step of both x and y, in elements; it may be 0 or negative", s->strides,
                [](const std::string& text) { return parse_integer(text); }),
      list_flag("--data", "NAME,..", "uniform, positive, wide_range, ill_conditioned, whole_range",
                s->data, parse_data),
      list_flag("--cache", "cold|hot", "Whether the inputs are evicted before each call", s->caches,
                parse_cache),
      list_flag("--result-on", "device|host", "Where a GPU variant leaves its result",
                s->results_on, parse_result_on),
      list_flag("--launch", "BLOCKSxTHREADS,..", "For the variants that take a launch shape",
                s->launches, parse_launch),
      {"--threads", "N", "For the CPU variants (default: every processor available)", Takes::one,
       [s](const std::string& text) {
         s->threads = static_cast<int>(parse_integer(text, 1, kMostThreads));
         s->threads_chosen = true;
       }},
      {"--seed", "N", "Of the generated data (default: 1)", Takes::one,
       [s](const std::string& text) {
         s->seed = static_cast<std::uint64_t>(parse_integer(text, 0, INT64_MAX));
       }},
      {"--max-memory", "SIZE", "Skip cases that need more than this, such as 512M or 8GiB",
       Takes::one, [s](const std::string& text) { s->max_memory = parse_bytes(text); }},
  };
}

}  // namespace dotbench::bench
