#include "variants/gpu_entries.cuh"

namespace dotbench::bench {

std::vector<Variant> gpu_variants() {
  std::vector<Variant> table = classic_variants();
  for (const auto part : {cub_variants, cublas_variants, cusparse_variants}) {
    for (Variant& variant : part()) table.push_back(std::move(variant));
  }
  for (const auto entry : {tuned_variant, exact_variant, exact_single_variant, read_variant})
    table.push_back(entry());
  return table;
}

}  // namespace dotbench::bench
