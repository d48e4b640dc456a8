#include <cublas_v2.h>

#include "variants/gpu_entries.cuh"
#include "variants/ragged.hpp"

namespace dotbench::bench {

std::vector<Variant> gpu_variants() {
  std::vector<Variant> table = classic_variants();
  for (const auto part : {scatter_variants, cub_variants, cublas_variants, cusparse_variants}) {
    for (Variant& variant : part()) table.push_back(std::move(variant));
  }
  table.insert(table.end(), {cub_segmented_variant(), with_gpu_ragged_library(tuned_variant()),
                             with_gpu_ragged_library(exact_variant()), exact_single_variant(),
                             with_gpu_ragged_floor(read_variant())});
  return table;
}

std::string cublas_version() {
  std::string version;
  for (libraryPropertyType part : {MAJOR_VERSION, MINOR_VERSION, PATCH_LEVEL}) {
    int number = 0;
    if (cublasGetProperty(part, &number) != CUBLAS_STATUS_SUCCESS) return "unknown";
    version += (version.empty() ? "" : ".") + std::to_string(number);
  }
  return version;
}

}  // namespace dotbench::bench
