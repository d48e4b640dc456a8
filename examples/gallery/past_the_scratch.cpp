// It asks for its scratch in elements where bytes are meant, and writes past the end. Its own
// result is right: the harm is to whatever lies there.
#include <numeric>

#include <dotbench/kernel.hpp>

constexpr int kParts = 8;

void dot(const dotbench::KernelCall<float>& call) {
  auto* sums = static_cast<float*>(call.scratch);
  for (int part = 0; part < kParts; ++part) {
    const std::int64_t first = call.n * part / kParts;
    const std::int64_t end = call.n * (part + 1) / kParts;
    sums[part] = std::inner_product(call.x + first, call.x + end, call.y + first, 0.0F);
  }
  *call.result = std::accumulate(sums, sums + kParts, 0.0F);
}
DOTBENCH_KERNEL("cpu_past_the_scratch", dot).scratch(kParts);
DOTBENCH_KERNEL("cpu_past_the_scratch_fixed", dot).scratch(kParts * sizeof(float));
