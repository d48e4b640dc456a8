// The time of one iteration of the solver on one GPU, for each way to do its dots.
#include <cstdio>

#include "../device_time.cuh"
#include "solver.hpp"

namespace {

constexpr int kBatch = 50;
constexpr int kSamples = 11;
const cudaStream_t kStream = cudaStreamPerThread;

// With a tolerance of zero, every iteration does its whole work.
class Iterations {
 public:
  Iterations(int side, cg::Dots dots, cg::Device& gpu)
      : solver_(cg::Poisson{side}, {dots, 0, 100'000}, gpu, MPI_COMM_SELF) {
    queue();  // Loading a kernel waits for the GPU.
  }

  double in_stream() {
    return device_us(
        kStream, [] {}, [&] { queue(); });
  }

  double in_graph() {
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t runnable = nullptr;
    const auto capture = [&] {
      if (runnable != nullptr) DOTBENCH_CUDA(cudaGraphExecDestroy(runnable));
      DOTBENCH_CUDA(cudaStreamBeginCapture(kStream, cudaStreamCaptureModeGlobal));
      queue();
      DOTBENCH_CUDA(cudaStreamEndCapture(kStream, &graph));
      DOTBENCH_CUDA(cudaGraphInstantiateWithFlags(&runnable, graph, 0));
      DOTBENCH_CUDA(cudaGraphDestroy(graph));
      DOTBENCH_CUDA(cudaGraphUpload(runnable, kStream));
    };
    const double us =
        device_us(kStream, capture, [&] { DOTBENCH_CUDA(cudaGraphLaunch(runnable, kStream)); });
    DOTBENCH_CUDA(cudaGraphExecDestroy(runnable));
    return us;
  }

  double on_host_clock() {
    DOTBENCH_CUDA(cudaStreamSynchronize(kStream));
    const double start = MPI_Wtime();
    queue();
    DOTBENCH_CUDA(cudaStreamSynchronize(kStream));
    return 1e6 * (MPI_Wtime() - start);
  }

 private:
  void queue() {
    for (int k = 0; k < kBatch; ++k) solver_.iterate();
  }

  cg::Solver solver_;
};

void print_table(const char* title, double (Iterations::*sample)(), cg::Device& gpu) {
  std::printf("\nus for an iteration, %s\n%9s", title, "n");
  for (const char* name : cg::kDotsNames) std::printf(" %11s", name);
  std::printf("  fused/atomics  fused_exact/cublas\n");
  for (const int side : {100, 316, 1000, 2000}) {
    std::printf("%9d", side * side);
    std::vector<double> times;
    for (std::size_t dots = 0; dots < std::size(cg::kDotsNames); ++dots) {
      Iterations iterations(side, static_cast<cg::Dots>(dots), gpu);
      std::vector<double> samples(kSamples);
      for (double& us : samples) us = (iterations.*sample)() / kBatch;
      std::printf(" %11.2f", times.emplace_back(median(samples)));
    }
    const auto time_of = [&](cg::Dots dots) { return times[static_cast<int>(dots)]; };
    std::printf(" %14.3f %19.3f\n", time_of(cg::Dots::fused) / time_of(cg::Dots::atomics),
                time_of(cg::Dots::fused_exact) / time_of(cg::Dots::cublas));
  }
}

}  // namespace

int main(int argc, char** argv) try {
  int level = MPI_THREAD_SINGLE;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
  if (level < MPI_THREAD_FUNNELED) throw std::runtime_error("this MPI allows no threads");
  {
    const auto gpu = cg::make_gpu();
    print_table("queued in a stream", &Iterations::in_stream, *gpu);
    print_table("replayed from a graph", &Iterations::in_graph, *gpu);
    print_table("by the host's clock", &Iterations::on_host_clock, *gpu);
  }
  MPI_Finalize();
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
