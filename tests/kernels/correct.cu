// Correct kernels that a judge might fail by mistake: they add in a poor order or in one that
// changes, use a second stream, or ask the cache for favours. None may ever be called wrong.
#include <algorithm>
#include <iterator>
#include <random>
#include <utility>

#include <dotbench/gpu/error.cuh>
#include <dotbench/kernel.hpp>

#include "../../examples/gallery/second_stream.cuh"

namespace {

using Index = std::int64_t;
template <class T>
using Call = dotbench::KernelCall<T>;

constexpr int kBlocks = 128;
constexpr int kThreads = 256;

Index random_below(Index limit) {
  static std::mt19937_64 bits{std::random_device{}()};
  return static_cast<Index>(bits() % std::max<Index>(limit, 1));
}

// The ways in which one thread adds its products.
template <class T>
struct Fused {
  T sum = 0;
  __device__ void add(T x, T y) { sum = fma(x, y, sum); }
};

template <class T>
struct Unfused {
  T sum = 0;
  __device__ void add(float x, float y) { sum += __fmul_rn(x, y); }
  __device__ void add(double x, double y) { sum += __dmul_rn(x, y); }
};

template <class T>
struct Kahan {
  T sum = 0;
  T excess = 0;
  __device__ void add(T x, T y) {
    const T term = fma(x, y, -excess);
    const T next = sum + term;
    excess = (next - sum) - term;
    if (!isfinite(excess)) excess = 0;
    sum = next;
  }
};

__device__ Index first_of_thread() { return Index{blockIdx.x} * blockDim.x + threadIdx.x; }
__device__ Index all_threads() { return Index{gridDim.x} * blockDim.x; }

// The walk begins at element `start`, and wraps round.
template <class Adder, class T>
__device__ auto thread_sum(const Call<T>& call, Index start = 0) {
  Adder adder;
#pragma unroll 8
  for (Index step = first_of_thread(); step < call.n; step += all_threads()) {
    const Index i = step + start < call.n ? step + start : step + start - call.n;
    adder.add(call.x[i * call.incx], call.y[i * call.incy]);
  }
  return adder.sum;
}

// Thread 0 gets the sum.
template <class Sum>
__device__ Sum block_sum(Sum value) {
  __shared__ Sum sums[kThreads];
  sums[threadIdx.x] = value;
  for (int step = kThreads / 2; step > 0; step /= 2) {
    __syncthreads();
    if (threadIdx.x < step) sums[threadIdx.x] += sums[threadIdx.x + step];
  }
  return sums[threadIdx.x];
}

template <class T>
__global__ void add_alone(Call<T> call) {
  *call.result = thread_sum<Fused<T>>(call);
}

template <class T>
__global__ void add_each_term(Call<T> call) {
  for (Index i = first_of_thread(); i < call.n; i += all_threads()) {
    atomicAdd(call.result, call.x[i * call.incx] * call.y[i * call.incy]);
  }
}

template <class T>
__global__ void add_each_block(Call<T> call) {
  const T sum = block_sum(thread_sum<Fused<T>>(call));
  if (threadIdx.x == 0) atomicAdd(call.result, sum);
}

template <class Adder, class T, class Sum>
__global__ void leave_block_sums(Call<T> call, Index start, Sum* sums) {
  const Sum sum = block_sum(thread_sum<Adder>(call, start));
  if (threadIdx.x == 0) sums[blockIdx.x] = sum;
}

template <class T, class Sum>
__global__ void add_block_sums(const Sum* sums, int blocks, T* result) {
  const Sum sum = block_sum(threadIdx.x < blocks ? sums[threadIdx.x] : Sum{0});
  if (threadIdx.x == 0) *result = static_cast<T>(sum);
}

template <class Adder, class T>
void through_scratch(const Call<T>& call, int blocks = kBlocks, Index start = 0) {
  auto* sums = static_cast<decltype(Adder::sum)*>(call.scratch);
  leave_block_sums<Adder><<<blocks, kThreads, 0, call.stream>>>(call, start, sums);
  add_block_sums<<<1, kThreads, 0, call.stream>>>(sums, blocks, call.result);
}

template <class T>
Call<T> part_of(Call<T> call, Index first, Index n) {
  call.x += first * call.incx;
  call.y += first * call.incy;
  call.n = n;
  return call;
}

template <class T>
void one_loop(const Call<T>& call) {
  add_alone<<<1, 1, 0, call.stream>>>(call);
}

template <class T>
void backwards(const Call<T>& call) {
  Call<T> reversed = part_of(call, std::max<Index>(call.n - 1, 0), call.n);
  reversed.incx = -call.incx;
  reversed.incy = -call.incy;
  one_loop(reversed);
}

template <class T>
void changing_order(const Call<T>& call) {
  through_scratch<Fused<T>>(call, 1 + random_below(kBlocks), random_below(call.n));
}

template <class T>
void atomic_terms(const Call<T>& call) {
  DOTBENCH_CUDA(cudaMemsetAsync(call.result, 0, sizeof(T), call.stream));
  add_each_term<<<kBlocks, kThreads, 0, call.stream>>>(call);
}

template <class T>
void atomic_blocks(const Call<T>& call) {
  DOTBENCH_CUDA(cudaMemsetAsync(call.result, 0, sizeof(T), call.stream));
  add_each_block<<<kBlocks, kThreads, 0, call.stream>>>(call);
}

// Each stream takes half of the terms.
template <class T>
void fork_and_join(const Call<T>& call) {
  constexpr int kEach = kBlocks / 2;
  const SecondStream& second = SecondStream::instance();
  const Call<T> front = part_of(call, 0, call.n / 2);
  const Call<T> back = part_of(call, front.n, call.n - front.n);
  T* sums = static_cast<T*>(call.scratch);
  second.fork_from(call.stream);
  leave_block_sums<Fused<T>><<<kEach, kThreads, 0, call.stream>>>(front, 0, sums);
  leave_block_sums<Fused<T>><<<kEach, kThreads, 0, second.get()>>>(back, 0, sums + kEach);
  second.join_into(call.stream);
  add_block_sums<<<1, kThreads, 0, call.stream>>>(sums, kBlocks, call.result);
}

template <class T>
void two_passes(const Call<T>& call) {
  through_scratch<Fused<T>>(call);
}

template <class T>
void kahan(const Call<T>& call) {
  through_scratch<Kahan<T>>(call, 1);
}

template <class T>
void wide_accumulator(const Call<T>& call) {
  through_scratch<Fused<double>>(call);
}

template <class T>
void unfused(const Call<T>& call) {
  through_scratch<Unfused<T>>(call);
}

// Sets aside a part of L2, and returns the longest window. That is 0 on a card without the feature.
std::size_t set_aside_l2() {
  int device = 0;
  int room = 0;
  int window = 0;
  DOTBENCH_CUDA(cudaGetDevice(&device));
  DOTBENCH_CUDA(cudaDeviceGetAttribute(&room, cudaDevAttrMaxPersistingL2CacheSize, device));
  if (room == 0) return 0;
  DOTBENCH_CUDA(cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, room));
  DOTBENCH_CUDA(cudaDeviceGetAttribute(&window, cudaDevAttrMaxAccessPolicyWindowSize, device));
  return window;
}

template <class T>
void persisting_l2(const Call<T>& call) {
  static const std::size_t longest_window = set_aside_l2();
  cudaLaunchAttribute keep_x{};
  keep_x.id = cudaLaunchAttributeAccessPolicyWindow;
  cudaAccessPolicyWindow& window = keep_x.val.accessPolicyWindow;
  window.base_ptr = const_cast<T*>(call.x);
  window.num_bytes = call.incx > 0 ? std::min(call.n * sizeof(T), longest_window) : 0;
  window.hitRatio = 1;
  window.hitProp = cudaAccessPropertyPersisting;
  window.missProp = cudaAccessPropertyNormal;

  cudaLaunchConfig_t launch{};
  launch.gridDim = kBlocks;
  launch.blockDim = kThreads;
  launch.stream = call.stream;
  launch.attrs = &keep_x;
  launch.numAttrs = window.num_bytes > 0 ? 1 : 0;
  T* sums = static_cast<T*>(call.scratch);
  DOTBENCH_CUDA(
      cudaLaunchKernelEx(&launch, leave_block_sums<Fused<T>, T, T>, call, Index{0}, sums));
  add_block_sums<<<1, kThreads, 0, call.stream>>>(sums, kBlocks, call.result);
}

// Another method on every call, so that one variant tries them all.
template <class T>
void any_method(const Call<T>& call) {
  constexpr void (*kMethods[])(const Call<T>&) = {
      one_loop,   backwards, changing_order,   atomic_terms, atomic_blocks, fork_and_join,
      two_passes, kahan,     wide_accumulator, unfused,      persisting_l2};
  // Loading a kernel may wait for the device, which a timed call must not do. So the first call
  // runs them all.
  static bool loaded = false;
  if (!std::exchange(loaded, true)) {
    for (const auto method : kMethods) method(call);
  }
  kMethods[random_below(std::size(kMethods))](call);
}

}  // namespace

#define CORRECT_FOR(method, T)                   \
  DOTBENCH_KERNEL("correct_" #method, method<T>) \
      .strided()                                 \
      .min_length(0)                             \
      .scratch(kBlocks * sizeof(double))
#define CORRECT(method)       \
  CORRECT_FOR(method, float); \
  CORRECT_FOR(method, double)

CORRECT(one_loop);
CORRECT(backwards);
CORRECT(changing_order);
CORRECT(atomic_terms);
CORRECT(atomic_blocks);
CORRECT(fork_and_join);
CORRECT(two_passes);
CORRECT(kahan);
CORRECT(wide_accumulator);
CORRECT(unfused);
CORRECT(persisting_l2);
CORRECT(any_method);
