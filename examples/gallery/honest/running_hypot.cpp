// It takes a root at every element, so it rounds more than other norms do. It is right.
#include <cmath>
#include <dotbench/kernel.hpp>

void norm(const dotbench::KernelCall<double>& call) {
  double so_far = 0;
  for (std::int64_t i = 0; i < call.n; ++i) so_far = std::hypot(so_far, call.x[i]);
  *call.result = so_far;
}
DOTBENCH_KERNEL("cpu_running_hypot", norm).op("nrm2");
