// The solver's steps on a GPU. Nothing here waits for it but a copy.
#include <algorithm>
#include <dotbench/ragged.cuh>
#include <dotbench/ranks.cuh>
#include <optional>

#include "../cublas_dot.cuh"
#include "device.hpp"

namespace cg {
namespace {

constexpr int kThreads = 256;

template <class Step>
__global__ void each_row(Index rows, Step step) {
  const Index i = Index{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < rows) step(i);
}

__device__ double warp_sum(double value) {
  for (int distance = 16; distance > 0; distance /= 2) {
    value += __shfl_down_sync(0xffffffff, value, distance);
  }
  return value;
}

template <class Step>
__device__ Step with_scalars(const Step& step) {
  return step;
}

__device__ auto with_scalars(const Update& step) {
  return [step, scalars = step.scalars()](Index i) { return step(i, &scalars); };
}

// Fusion as it is done by hand. The blocks' atomics land in any order, so the bits change from run
// to run.
template <class Step>
__global__ void each_row_with_atomics(Index rows, Step step, double* result) {
  __shared__ double of_warp[kThreads / 32];
  double sum = 0;
  const Index threads = Index{gridDim.x} * blockDim.x;
  const auto row = with_scalars(step);
  for (Index i = Index{blockIdx.x} * blockDim.x + threadIdx.x; i < rows; i += threads) {
    const Product term = row(i);
    sum = fma(term.x, term.y, sum);
  }
  sum = warp_sum(sum);
  if (threadIdx.x % 32 == 0) of_warp[threadIdx.x / 32] = sum;
  __syncthreads();
  if (threadIdx.x >= 32) return;
  sum = warp_sum(threadIdx.x < kThreads / 32 ? of_warp[threadIdx.x] : 0);
  if (threadIdx.x == 0) atomicAdd(result, sum);
}

int blocks_for(Index rows) {
  return static_cast<int>(std::max<Index>((rows + kThreads - 1) / kThreads, 1));
}

// As many as the GPU runs at once. More blocks, or larger ones, were no faster.
template <class Step>
int resident_blocks() {
  int device = 0, multiprocessors = 0, each = 0;
  DOTBENCH_CUDA(cudaGetDevice(&device));
  DOTBENCH_CUDA(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device));
  DOTBENCH_CUDA(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, each_row_with_atomics<Step>,
                                                              kThreads, 0));
  return each * multiprocessors;
}

class Gpu final : public Device {
 public:
  std::shared_ptr<void> allocate(std::size_t bytes) override {
    void* memory = nullptr;
    DOTBENCH_CUDA(cudaMalloc(&memory, bytes + 1));
    std::shared_ptr<void> owner(memory, cudaFree);
    DOTBENCH_CUDA(cudaMemsetAsync(memory, 0, bytes, stream_));
    return owner;
  }

  void copy(void* to, const void* from, std::size_t bytes) override {
    DOTBENCH_CUDA(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream_));
    scratch_.check(stream_);
    if (workspace_) workspace_->check(stream_);
  }

  std::vector<double> scatter_add(const std::vector<double>& terms, const std::vector<int>& index,
                                  int outputs, bool exact) override {
    const auto n = static_cast<Index>(terms.size());
    const auto x_memory = allocate(n * sizeof(double)), index_memory = allocate(n * sizeof(int));
    const auto sums_memory = allocate(outputs * sizeof(double));
    copy(x_memory.get(), terms.data(), n * sizeof(double));
    copy(index_memory.get(), index.data(), n * sizeof(int));
    const dotbench::View x(static_cast<double*>(x_memory.get()), n);
    const dotbench::View at(static_cast<int*>(index_memory.get()), n);
    auto* const on_gpu = static_cast<double*>(sums_memory.get());

    dotbench::gpu::Workspace workspace(n, outputs);
    exact ? dotbench::gpu::exact_scatter_add(x, at, 0, on_gpu, outputs, workspace, stream_)
          : dotbench::gpu::scatter_add(x, at, 0, on_gpu, outputs, workspace, stream_);
    workspace.check(stream_);
    std::vector<double> sums(outputs);
    copy(sums.data(), on_gpu, outputs * sizeof(double));
    return sums;
  }

  void spmv(const CsrMatrix& a, const dotbench::View<double>& p, double* q, bool exact) override {
    if (!workspace_) workspace_.emplace(a.values.size(), a.starts.size() - 1);
    exact ? dotbench::gpu::exact_spmv(a, p, q, *workspace_, stream_)
          : dotbench::gpu::spmv(a, p, q, *workspace_, stream_);
  }

  void run(Index rows, const NewDirection& step) override { for_each_row(rows, step); }

  void run(const StepWithDot& work, Dots dots, double* result) override {
    const Index n = work.rows;
    const dotbench::View x(work.operands.x, n), y(work.operands.y, n);
    const auto dot_after = [&](const auto& step) {
      switch (dots) {
        case Dots::cublas:
          for_each_row(n, step);
          if (!cublas_) cublas_.emplace(stream_);
          return (*cublas_)(static_cast<int>(n), x.data(), y.data(), result);
        case Dots::dot:
          for_each_row(n, step);
          return dotbench::gpu::dot(x, y, result, scratch_, stream_);
        case Dots::exact_dot:
          for_each_row(n, step);
          return dotbench::gpu::exact_dot(x, y, result, scratch_, stream_);
        case Dots::fused:
          return dotbench::gpu::sum_of(n, step, result, scratch_, stream_);
        case Dots::fused_exact:
          return dotbench::gpu::exact_sum_of(n, step, work.operands, result, scratch_, stream_);
        case Dots::atomics:
          return sum_with_atomics(n, step, result);
      }
    };
    std::visit(dot_after, work.step);
  }

  dotbench::LocalSums<double>& run_part(const StepWithDot& work, Dots dots) override {
    add_part(local_, work, dots, [&](const auto& step) { for_each_row(work.rows, step); });
    return local_;
  }

 private:
  template <class Step>
  void for_each_row(Index rows, const Step& step) {
    each_row<<<blocks_for(rows), kThreads, 0, stream_>>>(rows, step);
    DOTBENCH_CUDA(cudaGetLastError());
  }

  template <class Step>
  void sum_with_atomics(Index rows, const Step& step, double* result) {
    static const int most_blocks = resident_blocks<Step>();
    const int blocks = std::min(blocks_for(rows), most_blocks);
    each_row_with_atomics<<<blocks, kThreads, 0, stream_>>>(rows, step, result);
    DOTBENCH_CUDA(cudaGetLastError());
  }

  cudaStream_t stream_ = cudaStreamPerThread;
  dotbench::gpu::Scratch scratch_;
  dotbench::gpu::LocalSums<double> local_{scratch_, stream_};
  std::optional<dotbench::gpu::Workspace> workspace_;  // For the products of one matrix.
  std::optional<CublasDot> cublas_;                    // Slow to start, so made only if it is used.
};

}  // namespace

std::unique_ptr<Device> make_gpu() { return std::make_unique<Gpu>(); }

}  // namespace cg
