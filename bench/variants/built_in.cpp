// Apart from table.cpp, so that the Python package can look up variants without linking these.
#include <fmt/format.h>

#include <set>
#include <utility>

#include "variants/cpu_entries.hpp"
#include "variants/ours/copy.hpp"
#include "variants/ragged.hpp"
#include "variants/table.hpp"

namespace dotbench::bench {

#ifndef DOTBENCH_HAS_CUDA
std::vector<Variant> gpu_variants() { return {}; }
std::string cublas_version() { return {}; }
#endif

std::vector<Variant> variant_table(std::vector<Variant> users) {
  std::vector<Variant> table = gpu_variants();
  if (!table.empty()) table.push_back(copy_variant(DeviceKind::gpu));
  table.insert(table.end(),
               {with_ragged_loops(cpu_sequential()), cpu_blocked(), cpu_kahan(), cpu_wide(),
                with_cpu_ragged_library(cpu_tuned()), with_cpu_ragged_library(cpu_exact())});
#ifdef DOTBENCH_HAS_OPENBLAS
  table.push_back(openblas());
#endif
  table.push_back(with_cpu_ragged_floor(cpu_read()));
  table.push_back(copy_variant(DeviceKind::cpu));
  for (Variant& variant : users) table.push_back(std::move(variant));
  std::set<std::string> names;
  for (const Variant& variant : table) {
    if (names.insert(variant.name).second) continue;
    throw UsageError(
        fmt::format("a built-in variant or another kernel is also named {}. Rename your kernel.",
                    variant.name));
  }
  return table;
}

}  // namespace dotbench::bench
