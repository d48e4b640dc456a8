// A CPU kernel file as release 1.0 documents it, with every option and every member of the call.
#include <numeric>

#include <dotbench/kernel.hpp>

template <class T>
void cleared(const dotbench::KernelCall<T>& call) {
  T sum = 0;
#pragma omp parallel for reduction(+ : sum) num_threads(call.threads)
  for (std::int64_t i = 0; i < call.n; ++i) sum += call.x[i * call.incx] * call.y[i * call.incy];
  *call.result += sum;
}

void fixed_scratch(const dotbench::KernelCall<float>& call) {
  auto* sums = static_cast<float*>(call.scratch);
  sums[0] = sums[1] = 0;
  for (std::int64_t i = 0; i < call.n; ++i) sums[i % 2] += call.x[i] * call.y[i];
  *call.result = sums[0] + sums[1];
}

std::size_t room_for_products(std::int64_t n) { return n * sizeof(double); }

void growing_scratch(const dotbench::KernelCall<double>& call) {
  auto* products = static_cast<double*>(call.scratch);
  for (std::int64_t i = 0; i < call.n; ++i) products[i] = call.x[i] * call.y[i];
  *call.result = std::accumulate(products, products + call.n, 0.0);
}

void twice(const dotbench::KernelCall<float>& call) {
  double sum = 0;
  for (std::int64_t i = 0; i < call.n; ++i) sum += double{call.x[i]} * call.y[i];
  *call.result = static_cast<float>(sum);
}

DOTBENCH_KERNEL("cleared", cleared<float>).cleared_result().strided().min_length(0);
DOTBENCH_KERNEL("cleared", cleared<double>).cleared_result().strided().min_length(0);
DOTBENCH_KERNEL("fixed_scratch", fixed_scratch).scratch(2 * sizeof(float)).min_length(8);
DOTBENCH_KERNEL("Growing-scratch.2", growing_scratch)
    .scratch_for(room_for_products)
    .max_length(1024);
DOTBENCH_KERNEL("twice", twice).twice_precision().repeatable().max_length(1024);
