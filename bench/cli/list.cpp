#include "cli/list.hpp"

#include <fmt/format.h>

#include <string>

#include "devices/cpu_device.hpp"
#include "inputs/suites.hpp"
#include "model/names.hpp"
#include "support/output.hpp"
#include "variants/table.hpp"

namespace dotbench::bench {
namespace {

std::string bits_promised(const Variant& variant) {
  if (variant.role == Role::floor) return "";
  if (variant.correctly_rounded) return "exact";
  return variant.repeatable ? "repeatable" : "may vary";
}

void list_variants() {
  constexpr const char* kRow = "  {:<18} {:<6} {:<10} {:<11} {}\n";
  print("Variants\n");
  print(fmt::format(kRow, "name", "device", "role", "bits", "method"));
  for (const Variant& variant : variant_table()) {
    print(fmt::format(kRow, variant.name, name_of(variant.device), name_of(variant.role),
                      bits_promised(variant), variant.summary));
  }
}

void list_suites() {
  print("\nSuites\n");
  for (const Suite& suite : all_suites()) {
    print(fmt::format("  {:<9} {:>3} cases, {:>2} rounds: {}\n", suite.name, suite.cases().size(),
                      suite.rounds, suite.summary));
  }
}

void list_devices() {
  print(fmt::format("\nDevices\n  cpu  {}, {} threads\n", cpu_model(), default_threads()));
  try {
    for (const GpuIdentity& gpu : list_gpus()) {
      print(fmt::format("  {:<4} {}, {}\n", gpu.index, gpu.name, gpu.uuid));
    }
  } catch (const NoUsableGpu& error) {
    print(fmt::format("  No usable GPU: {}\n", error.what()));
  }
}

}  // namespace

void list_command() {
  list_variants();
  list_suites();
  list_devices();
}

}  // namespace dotbench::bench
