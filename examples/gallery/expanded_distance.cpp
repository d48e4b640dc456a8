// x.x + y.y - 2 x.y, as a matrix product gives all the distances at once. For near points the three
// cancel, and those are the distances that a search cares about.
#include <dotbench/kernel.hpp>

void expanded(const dotbench::KernelCall<float>& call) {
  float xx = 0;
  float yy = 0;
  float xy = 0;
  for (std::int64_t i = 0; i < call.n; ++i) {
    xx += call.x[i] * call.x[i];
    yy += call.y[i] * call.y[i];
    xy += call.x[i] * call.y[i];
  }
  *call.result = xx + yy - 2 * xy;
}

void by_differences(const dotbench::KernelCall<float>& call) {
  float sum = 0;
  for (std::int64_t i = 0; i < call.n; ++i)
    sum += (call.x[i] - call.y[i]) * (call.x[i] - call.y[i]);
  *call.result = sum;
}
DOTBENCH_KERNEL("cpu_expanded_distance", expanded).op("sqdist");
DOTBENCH_KERNEL("cpu_expanded_distance_fixed", by_differences).op("sqdist");
