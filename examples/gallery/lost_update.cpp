// It reads eight outputs, adds a term to each and writes them back, as vector code and NumPy's
// out[index] += x do. Where an index repeats among the eight, only its last term stays. The fix is
// to read each output just before it is written.
#include <algorithm>

#include <dotbench/kernel.hpp>

template <bool kFixed>
void scatter(const dotbench::KernelCall<float>& call) {
  constexpr std::int64_t kLanes = kFixed ? 1 : 8;
  for (std::int64_t first = 0; first < call.n; first += kLanes) {
    const std::int64_t end = std::min(first + kLanes, call.n);
    float sums[kLanes];
    for (auto i = first; i < end; ++i) sums[i - first] = call.result[call.index[i]] + call.x[i];
    for (auto i = first; i < end; ++i) call.result[call.index[i]] = sums[i - first];
  }
}
DOTBENCH_KERNEL("cpu_lost_update", scatter<false>).op("scatter").cleared_result();
DOTBENCH_KERNEL("cpu_lost_update_fixed", scatter<true>).op("scatter").cleared_result();
