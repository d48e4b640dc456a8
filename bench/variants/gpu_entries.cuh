// The parts of the GPU's variant table, and what they share.
#pragma once

#include <string>
#include <vector>

#include "devices/cuda_device.cuh"
#include "dotbench/core/merge_dimensions.hpp"
#include "variants/variant.hpp"

namespace dotbench::bench {

std::vector<Variant> classic_variants();
std::vector<Variant> scatter_variants();
std::vector<Variant> cub_variants();
Variant cub_segmented_variant();
std::vector<Variant> cublas_variants();
std::vector<Variant> cusparse_variants();  // Empty where the toolkit has dropped the call.
Variant tuned_variant();
Variant exact_variant();
Variant exact_single_variant();
Variant read_variant();

inline Variant gpu_variant(std::string name, std::string summary) {
  Variant variant;
  variant.name = std::move(name);
  variant.summary = std::move(summary);
  return variant;
}

inline bool is_real_dot(const Call& call) {
  return is_dot(call) && (call.type == Type::f32 || call.type == Type::f64);
}

// Whether one increment for each operand describes all its elements.
inline bool merges_to_vectors(const Call& call) {
  const Layout& y = operation(call.op).reads_y ? call.y.layout : call.x.layout;
  return detail::merge_dimensions(call.x.layout, y).x.rank == 1;
}

template <class Visitor>
decltype(auto) with_real_type(Type type, Visitor&& visit) {
  return type == Type::f32 ? visit(float{}) : visit(double{});
}

inline bool is_16_bit(Type type) { return size_of(type) == 2; }

// The vendor's names for an element type, and for the type of a sum over it.
inline cudaDataType cuda_type(Type type) {
  constexpr cudaDataType kNames[] = {CUDA_R_32F,  CUDA_R_64F, CUDA_R_16F,
                                     CUDA_R_16BF, CUDA_C_32F, CUDA_C_64F};
  return kNames[static_cast<int>(type)];
}
inline cudaDataType cuda_sum_type(Type type) {
  return is_16_bit(type) ? CUDA_R_32F : cuda_type(type);
}

// For a call in the type's own arithmetic, in an order that we do not know.
inline ErrorModel any_order_model(const Call& call) {
  return {natural_scalar(call.type), natural_scalar(call.type)};
}

}  // namespace dotbench::bench
