// A GPU kernel file as release 1.0 documents it, with every option and every member of the call.
#include <dotbench/kernel.hpp>

constexpr int kThreads = 256;

template <class T>
__global__ void add_to(T* sum, const T* x, const T* y, std::int64_t n, std::int64_t incx,
                       std::int64_t incy) {
  T mine = 0;
  for (std::int64_t i = threadIdx.x; i < n; i += kThreads) mine += x[i * incx] * y[i * incy];
  atomicAdd(sum, mine);
}

template <class T>
void cleared(const dotbench::KernelCall<T>& call) {
  add_to<<<1, kThreads, 0, call.stream>>>(call.result, call.x, call.y, call.n, call.incx,
                                          call.incy);
}

__global__ void leave_sums(const float* x, const float* y, std::int64_t n, float* sums) {
  float mine = 0;
  for (std::int64_t i = threadIdx.x; i < n; i += kThreads) mine += x[i] * y[i];
  sums[threadIdx.x] = mine;
}

template <class T>
__global__ void add_up(const T* terms, std::int64_t n, T* sum) {
  T total = 0;
  for (std::int64_t i = 0; i < n; ++i) total += terms[i];
  *sum = total;
}

void fixed_scratch(const dotbench::KernelCall<float>& call) {
  auto* sums = static_cast<float*>(call.scratch);
  leave_sums<<<1, kThreads, 0, call.stream>>>(call.x, call.y, call.n, sums);
  add_up<<<1, 1, 0, call.stream>>>(sums, kThreads, call.result);
}

__global__ void multiply(const double* x, const double* y, double* products) {
  products[threadIdx.x] = x[threadIdx.x] * y[threadIdx.x];
}

std::size_t room_for_products(std::int64_t n) { return n * sizeof(double); }

void growing_scratch(const dotbench::KernelCall<double>& call) {
  auto* products = static_cast<double*>(call.scratch);
  multiply<<<1, call.n, 0, call.stream>>>(call.x, call.y, products);
  add_up<<<1, 1, 0, call.stream>>>(products, call.n, call.result);
}

__global__ void add_in_double(const float* x, const float* y, std::int64_t n, float* sum) {
  double total = 0;
  for (std::int64_t i = 0; i < n; ++i) total += double{x[i]} * y[i];
  *sum = static_cast<float>(total);
}

void twice(const dotbench::KernelCall<float>& call) {
  add_in_double<<<1, 1, 0, call.stream>>>(call.x, call.y, call.n, call.result);
}

DOTBENCH_KERNEL("cleared", cleared<float>).cleared_result().strided().min_length(0);
DOTBENCH_KERNEL("cleared", cleared<double>).cleared_result().strided().min_length(0);
DOTBENCH_KERNEL("fixed_scratch", fixed_scratch).scratch(kThreads * sizeof(float)).min_length(8);
DOTBENCH_KERNEL("Growing-scratch.2", growing_scratch)
    .scratch_for(room_for_products)
    .max_length(1024);
DOTBENCH_KERNEL("twice", twice).twice_precision().repeatable().max_length(1024);
