// Where a rank keeps its vectors and runs its steps.
#pragma once

#include <cstddef>
#include <cstdint>
#include <dotbench/ragged/operands.hpp>
#include <dotbench/ranks/local_sums.hpp>
#include <memory>
#include <vector>

#include "steps.hpp"

namespace cg {

// How the two dots of an iteration are done. The last three are part of the step before them.
enum class Dots : std::uint8_t { cublas, dot, exact_dot, fused, fused_exact, atomics };

inline constexpr const char* kDotsNames[] = {"cublas", "dot",         "exact_dot",
                                             "fused",  "fused_exact", "atomics"};

inline bool is_exact(Dots dots) { return dots == Dots::exact_dot || dots == Dots::fused_exact; }

using CsrMatrix = dotbench::CsrMatrix<double, int>;

class Device {
 public:
  virtual ~Device() = default;

  // Filled with zeros.
  virtual std::shared_ptr<void> allocate(std::size_t bytes) = 0;
  // To or from the host. Waits for the steps before it.
  virtual void copy(void* to, const void* from, std::size_t bytes) = 0;

  // From and to the host.
  virtual std::vector<double> scatter_add(const std::vector<double>& terms,
                                          const std::vector<int>& index, int outputs,
                                          bool exact) = 0;
  virtual void spmv(const CsrMatrix& a, const dotbench::View<double>& p, double* q, bool exact) = 0;

  virtual void run(Index rows, const NewDirection& step) = 0;
  // Leaves the dot of this rank's rows in `result`, which is on the device and starts as zero.
  virtual void run(const StepWithDot& work, Dots dots, double* result) = 0;
  // The same for one rank's part of an exact dot over many.
  virtual dotbench::LocalSums<double>& run_part(const StepWithDot& work, Dots dots) = 0;
};

// What run_part does on either device. `run_alone` runs a step without its dot.
template <class LocalSums, class RunAlone>
void add_part(LocalSums& local, const StepWithDot& work, Dots dots, const RunAlone& run_alone) {
  const Index n = work.rows;
  const auto part_after = [&](const auto& step) {
    if (dots == Dots::fused_exact) return local.sum_of(n, step, work.operands);
    run_alone(step);
    local.template dot<double>({work.operands.x, n}, {work.operands.y, n});
  };
  std::visit(part_after, work.step);
}

std::unique_ptr<Device> make_cpu();
// On the current GPU, and in the calling thread's stream.
std::unique_ptr<Device> make_gpu();

}  // namespace cg
