#include <fmt/format.h>

#include <string>

#include "cases/names.hpp"
#include "cases/suites.hpp"
#include "commands/command.hpp"
#include "devices/cpu_device.hpp"
#include "variants/table.hpp"

namespace dotbench::bench {
namespace {

std::string bits_promised(const Variant& variant) {
  if (variant.role == Role::floor) return "";
  if (variant.correctly_rounded) return "exact";
  return variant.repeatable ? "repeatable" : "may vary";
}

void list_variants() {
  constexpr const char* kRow = "  {:<17} {:<6} {:<10} {:<11} {}\n";
  fmt::print("Variants\n");
  fmt::print(kRow, "name", "device", "role", "bits", "method");
  for (const Variant& variant : variant_table()) {
    fmt::print(kRow, variant.name, name_of(variant.device), name_of(variant.role),
               bits_promised(variant), variant.summary);
  }
}

void list_suites() {
  fmt::print("\nSuites\n");
  for (const Suite& suite : all_suites()) {
    fmt::print("  {:<9} {:>3} cases, {:>2} rounds: {}\n", suite.name, suite.cases().size(),
               suite.rounds, suite.summary);
  }
}

void list_devices() {
  fmt::print("\nDevices\n  cpu  {}, {} threads\n", cpu_model(), default_threads());
  try {
    for (const GpuIdentity& gpu : list_gpus()) {
      fmt::print("  {:<4} {}, {}\n", gpu.index, gpu.name, gpu.uuid);
    }
  } catch (const NoUsableGpu& error) {
    fmt::print("  No usable GPU: {}\n", error.what());
  }
}

}  // namespace

Command list_command() {
  return {"list", "Show the variants, suites and devices", {}, []() -> int {
            list_variants();
            list_suites();
            list_devices();
            return kAllWell;
          }};
}

}  // namespace dotbench::bench
