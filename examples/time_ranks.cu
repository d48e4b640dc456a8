// What a correctly rounded dot over ranks costs. One rank times its local work on the GPU beside
// cuBLAS. Then 1, 2, 4 ... ranks time the whole call beside a plain dot and MPI_Allreduce.
//
//   mpiexec -n 16 time_ranks
#include <unistd.h>

#include <cstdio>
#include <dotbench/mpi.hpp>
#include <dotbench/ranks.cuh>
#include <functional>
#include <random>

#include "cublas_dot.cuh"
#include "device_time.cuh"

namespace {

using dotbench::Index;
using dotbench::View;

constexpr Index kLongest = Index{1} << 28;
constexpr int kMostRanksOnGpu = 4;
const cudaStream_t kStream = cudaStreamPerThread;

// Uniform in [-1, 1), from a hash of the position.
template <class T>
__global__ void fill(T* x, Index n, std::uint64_t seed) {
  for (Index i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
    std::uint64_t bits = (i + (seed << 32U) + 1) * 0x9e3779b97f4a7c15;
    for (int round = 0; round < 2; ++round) bits = (bits ^ bits >> 29U) * 0xbf58476d1ce4e5b9;
    x[i] = static_cast<T>(static_cast<std::int64_t>(bits) * 0x1p-63);
  }
}

// Reads, because writing would leave dirty lines to be written back during the timed call.
__global__ void evict_cache(uint4* buffer, Index n) {
  unsigned seen = 0;
  for (Index i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
    seen |= buffer[i].x & buffer[i].y & buffer[i].z & buffer[i].w;
  }
  if (seen == ~0U) buffer->x = 0;
}

template <class T>
std::shared_ptr<T> random_on_gpu(Index n, int seed) {
  T* x = nullptr;
  DOTBENCH_CUDA(cudaMalloc(&x, n * sizeof(T)));
  fill<<<1024, 256, 0, kStream>>>(x, n, seed);
  DOTBENCH_CUDA(cudaGetLastError());
  return {x, cudaFree};
}

std::shared_ptr<double> pinned_double() {
  double* x = nullptr;
  DOTBENCH_CUDA(cudaMallocHost(&x, sizeof *x));
  return {x, cudaFreeHost};
}

// A cold call of cuBLAS has two speeds, by the number of launches before it. The lower quartile
// takes the faster.
template <class Call, class Collect>
double cold_us(const Call& call, const Collect& collect) {
  constexpr Index kEvicted = Index{256} << 20;
  static const auto buffer = random_on_gpu<float>(kEvicted / sizeof(float), 0);
  call();
  collect();
  double best = 1e9;
  for (int extra_launches = 0; extra_launches < 4; ++extra_launches) {
    const auto prepare = [&] {
      for (int k = 0; k < extra_launches; ++k) hold<<<1, 1, 0, kStream>>>(0);
      evict_cache<<<528, 512, 0, kStream>>>(reinterpret_cast<uint4*>(buffer.get()), kEvicted / 16);
    };
    std::vector<double> samples(16);
    for (double& us : samples) {
      us = device_us(kStream, prepare, call);
      collect();
    }
    std::sort(samples.begin(), samples.end());
    best = std::min(best, samples[samples.size() / 4]);
  }
  return best;
}

template <class T>
void time_local_work(const char* type) {
  dotbench::gpu::Scratch scratch;
  dotbench::gpu::LocalSums<T> local(scratch, kStream);
  const CublasDot cublas(kStream);
  const auto x = random_on_gpu<T>(kLongest, 1), y = random_on_gpu<T>(kLongest, 2);
  const auto result = random_on_gpu<T>(1, 0);
  std::printf("\n%s, cold, us\n   n  cuBLAS  LocalSums  ratio\n", type);
  for (int power = 10; Index{1} << power <= kLongest; ++power) {
    const int n = 1 << power;
    const double theirs = cold_us([&] { cublas(n, x.get(), y.get(), result.get()); }, [] {});
    const double ours = cold_us([&] { local.dot(View(x.get(), n), View(y.get(), n)); },
                                [&] { dotbench::mpi::exact_sums(local, MPI_COMM_SELF); });
    std::printf("2^%d %7.1f %10.1f %6.3f\n", power, theirs, ours, ours / theirs);
  }
}

// The slowest rank's mean over many calls in a row.
double call_us(MPI_Comm comm, int calls, const std::function<void()>& call) {
  call();
  std::vector<double> samples(7);
  for (double& us : samples) {
    MPI_Barrier(comm);
    const double start = MPI_Wtime();
    for (int k = 0; k < calls; ++k) call();
    us = 1e6 * (MPI_Wtime() - start) / calls;
    MPI_Allreduce(MPI_IN_PLACE, &us, 1, MPI_DOUBLE, MPI_MAX, comm);
  }
  return median(samples);
}

template <class Plain, class Local>
void time_calls(const char* place, MPI_Comm comm, const View<double>& x, const View<double>& y,
                int calls, const Plain& plain, Local& local) {
  const double theirs = call_us(comm, calls, [&] {
    double sum = plain();
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, comm);
  });
  const double ours = call_us(comm, calls, [&] { dotbench::mpi::exact_dot(x, y, comm, local); });
  int rank = 0, ranks = 0;
  MPI_Comm_rank(comm, &rank);
  MPI_Comm_size(comm, &ranks);
  if (rank != 0) return;
  std::printf("%s %7d %9ld %9.2f %9.2f %6.2f\n", place, ranks, long{x.size()}, theirs, ours,
              ours / theirs);
}

void time_on_cpu(MPI_Comm comm, int rank) {
  std::mt19937_64 random(rank);
  std::uniform_real_distribution<double> uniform(-1, 1);
  dotbench::cpu::LocalSums<double> local(1);
  for (const Index n : {1 << 6, 1 << 14, 1 << 22}) {
    std::vector<double> both(2 * n);
    for (double& element : both) element = uniform(random);
    const View x(both.data(), n), y(both.data() + n, n);
    const auto plain = [&] { return dotbench::cpu::dot(x, y, 1); };
    time_calls("cpu", comm, x, y, n < 1 << 20 ? 200 : 2, plain, local);
  }
}

void time_on_gpu(MPI_Comm comm, int rank) {
  dotbench::gpu::Scratch scratch;
  dotbench::gpu::LocalSums<double> local(scratch, kStream);
  const CublasDot cublas(kStream);
  const auto result = pinned_double();
  for (const int n : {1 << 14, 1 << 24}) {
    const auto both = random_on_gpu<double>(2 * n, rank);
    const View x(both.get(), n), y(both.get() + n, n);
    const auto plain = [&] {
      cublas(n, x.data(), y.data(), result.get());
      DOTBENCH_CUDA(cudaStreamSynchronize(kStream));
      return *result;
    };
    time_calls("gpu", comm, x, y, 20, plain, local);
  }
}

// A rank that spins in MPI would take a core from those that are being timed.
void sleep_until_all_arrive() {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ibarrier(MPI_COMM_WORLD, &request);
  for (int arrived = 0; arrived == 0; usleep(2000)) MPI_Test(&request, &arrived, MPI_STATUS_IGNORE);
}

}  // namespace

// MPI's default error handler ends the job when a call fails.
int main(int argc, char** argv) try {
  int level = MPI_THREAD_SINGLE;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
  if (level < MPI_THREAD_FUNNELED) throw std::runtime_error("this MPI allows no threads");
  int rank = 0, all = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &all);
  if (rank == 0) {
    time_local_work<float>("f32");
    time_local_work<double>("f64");
    std::printf(
        "\nf64, hot, us by the host's clock\non    ranks  n a rank     plain     exact  ratio\n");
  }
  for (int ranks = 1; ranks <= all; ranks *= 2) {
    sleep_until_all_arrive();
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, rank < ranks ? 0 : MPI_UNDEFINED, rank, &comm);
    if (comm == MPI_COMM_NULL) continue;
    time_on_cpu(comm, rank);
    if (ranks <= kMostRanksOnGpu) time_on_gpu(comm, rank);
    MPI_Comm_free(&comm);
  }
  sleep_until_all_arrive();
  MPI_Finalize();
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  MPI_Abort(MPI_COMM_WORLD, 1);
}
