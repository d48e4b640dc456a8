// Plain f32 dots on the host, right and wrong, for testing what judges and times them.
#pragma once

#include <functional>
#include <string>
#include <utility>

#include "cases/problem.hpp"
#include "variants/variant.hpp"

namespace dotbench::bench::fakes {

using Floats = detail::Vector<float>;
using Body = std::function<void(Floats x, Floats y, float* result)>;

inline Problem dot_problem(Index n, Index stride = 1, Data data = Data::uniform,
                           Type type = Type::f32) {
  return {Op::dot, type, generated_vector(n, stride), generated_vector(n, stride), {}, {data}};
}

inline float sum_of(Floats x, Floats y, Index begin, Index end) {
  float sum = 0;
  for (Index i = begin; i < end; ++i) sum += x.first[i * x.stride] * y.first[i * y.stride];
  return sum;
}

inline void honest(Floats x, Floats y, float* result) { *result = sum_of(x, y, 0, x.size); }

inline Kernel kernel_of(const Call& call, const Body& body, Promise promise = {}) {
  return {[call, body] {
            body(detail::as_vector(call.x.view<float>()), detail::as_vector(call.y.view<float>()),
                 static_cast<float*>(call.result));
          },
          promise};
}

inline Variant variant_of(std::string name, const Body& body = honest) {
  Variant variant;
  variant.name = std::move(name);
  variant.device = DeviceKind::cpu;
  variant.prepare = [body](const Call& call, Device&) { return kernel_of(call, body); };
  return variant;
}

}  // namespace dotbench::bench::fakes
