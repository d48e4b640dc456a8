// The solver's steps on the host.
#include <cstdlib>
#include <cstring>
#include <dotbench/ragged.hpp>
#include <dotbench/ranks.hpp>
#include <new>

#include "device.hpp"

namespace cg {
namespace {

template <class Step>
void for_each_row(Index rows, const Step& step) {
#pragma omp parallel for if (rows > 20'000)
  for (Index i = 0; i < rows; ++i) step(i);
}

class Cpu final : public Device {
 public:
  std::shared_ptr<void> allocate(std::size_t bytes) override {
    std::shared_ptr<void> memory(std::calloc(bytes + 1, 1), std::free);
    if (!memory) throw std::bad_alloc();
    return memory;
  }

  void copy(void* to, const void* from, std::size_t bytes) override {
    if (bytes > 0) std::memcpy(to, from, bytes);
  }

  std::vector<double> scatter_add(const std::vector<double>& terms, const std::vector<int>& index,
                                  int outputs, bool exact) override {
    const auto n = static_cast<Index>(terms.size());
    const dotbench::View x(terms.data(), n);
    const dotbench::View at(index.data(), n);
    std::vector<double> sums(outputs);
    exact ? dotbench::cpu::exact_scatter_add(x, at, 0, sums.data(), outputs)
          : dotbench::cpu::scatter_add(x, at, 0, sums.data(), outputs);
    return sums;
  }

  void spmv(const CsrMatrix& a, const dotbench::View<double>& p, double* q, bool exact) override {
    exact ? dotbench::cpu::exact_spmv(a, p, q) : dotbench::cpu::spmv(a, p, q);
  }

  void run(Index rows, const NewDirection& step) override { for_each_row(rows, step); }

  void run(const StepWithDot& work, Dots dots, double* result) override {
    const Index n = work.rows;
    const dotbench::View x(work.operands.x, n), y(work.operands.y, n);
    const auto dot_after = [&](const auto& step) {
      if (dots == Dots::fused) return dotbench::cpu::sum_of(n, step);
      if (dots == Dots::fused_exact) return dotbench::cpu::exact_sum_of(n, step, work.operands);
      for_each_row(n, step);
      return dots == Dots::exact_dot ? dotbench::cpu::exact_dot(x, y) : dotbench::cpu::dot(x, y);
    };
    *result = std::visit(dot_after, work.step);
  }

  dotbench::LocalSums<double>& run_part(const StepWithDot& work, Dots dots) override {
    add_part(local_, work, dots, [&](const auto& step) { for_each_row(work.rows, step); });
    return local_;
  }

 private:
  dotbench::cpu::LocalSums<double> local_;
};

}  // namespace

std::unique_ptr<Device> make_cpu() { return std::make_unique<Cpu>(); }

}  // namespace cg
