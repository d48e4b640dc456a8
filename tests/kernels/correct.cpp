// Correct kernels that a judge might fail by mistake: they add in a poor order, in one that
// changes, or more accurately than they claim. None may ever be called wrong.
#include <algorithm>
#include <atomic>
#include <cmath>
#include <iterator>
#include <numeric>
#include <random>
#include <thread>
#include <type_traits>
#include <vector>

#include <dotbench/kernel.hpp>

namespace {

using Index = std::int64_t;
template <class T>
using Call = dotbench::KernelCall<T>;

constexpr int kParts = 64;

std::mt19937& random_bits() {
  static std::mt19937 bits{std::random_device{}()};
  return bits;
}

template <class Sum, class T>
Sum product(const Call<T>& call, Index i) {
  return static_cast<Sum>(call.x[i * call.incx]) * call.y[i * call.incy];
}

template <class Sum, class T>
Sum add_range(const Call<T>& call, Index first, Index end, Sum sum = 0) {
  for (Index i = first; i < end; ++i) sum += product<Sum>(call, i);
  return sum;
}

template <class T>
T add_part(const Call<T>& call, int part, T sum = 0) {
  return add_range(call, call.n * part / kParts, call.n * (part + 1) / kParts, sum);
}

// It compares bits, so NaN ends the loop too, and it repeats only when another thread has added.
template <class T>
void atomic_add(std::atomic<T>& sum, T term) {
  T seen = sum.load();
  while (!sum.compare_exchange_strong(seen, seen + term)) {
  }
}

template <class T>
void one_loop(const Call<T>& call) {
  *call.result = add_range<T>(call, 0, call.n);
}

template <class T>
void backwards(const Call<T>& call) {
  T sum = 0;
  for (Index i = call.n - 1; i >= 0; --i) sum += product<T>(call, i);
  *call.result = sum;
}

template <class T>
void changing_order(const Call<T>& call) {
  std::vector<int> parts(kParts);
  std::iota(parts.begin(), parts.end(), 0);
  std::shuffle(parts.begin(), parts.end(), random_bits());
  T sum = 0;
  for (const int part : parts) sum = add_part(call, part, sum);
  *call.result = sum;
}

template <class T>
void atomic_terms(const Call<T>& call) {
  std::atomic<T> sum{0};
#pragma omp parallel for num_threads(std::min(call.threads, 2))
  for (Index i = 0; i < call.n; ++i) atomic_add(sum, product<T>(call, i));
  *call.result = sum;
}

template <class T>
void atomic_blocks(const Call<T>& call) {
  std::atomic<T> sum{0};
#pragma omp parallel for schedule(dynamic) num_threads(call.threads)
  for (int part = 0; part < kParts; ++part) atomic_add(sum, add_part(call, part));
  *call.result = sum;
}

template <class T>
void fork_and_join(const Call<T>& call) {
  T back = 0;
  std::thread other([&] { back = add_range<T>(call, call.n / 2, call.n); });
  const T front = add_range<T>(call, 0, call.n / 2);
  other.join();
  *call.result = front + back;
}

// It writes the scratch up to its last byte.
template <class T>
void two_passes(const Call<T>& call) {
  T* sums = static_cast<T*>(call.scratch);
  for (int part = 0; part < kParts; ++part) sums[part] = add_part(call, part);
  *call.result = std::accumulate(sums, sums + kParts, T{0});
}

template <class T>
void kahan(const Call<T>& call) {
  T sum = 0;
  T excess = 0;
  for (Index i = 0; i < call.n; ++i) {
    const T term = product<T>(call, i) - excess;
    const T next = sum + term;
    excess = (next - sum) - term;
    if (!std::isfinite(excess)) excess = 0;
    sum = next;
  }
  *call.result = sum;
}

template <class T>
void wide_accumulator(const Call<T>& call) {
  using Wide = std::conditional_t<std::is_same_v<T, float>, double, long double>;
  *call.result = static_cast<T>(add_range<Wide>(call, 0, call.n));
}

template <class T>
void unfused(const Call<T>& call) {
  T sum = 0;
  for (Index i = 0; i < call.n; ++i) {
    const volatile T rounded = product<T>(call, i);
    sum += rounded;
  }
  *call.result = sum;
}

template <class T>
void openmp(const Call<T>& call) {
  T sum = 0;
#pragma omp parallel for simd reduction(+ : sum) num_threads(call.threads)
  for (Index i = 0; i < call.n; ++i) sum += product<T>(call, i);
  *call.result = sum;
}

// Another method on every call, so that one variant tries them all.
template <class T>
void any_method(const Call<T>& call) {
  constexpr void (*kMethods[])(const Call<T>&) = {
      one_loop,   backwards, changing_order,   atomic_terms, atomic_blocks, fork_and_join,
      two_passes, kahan,     wide_accumulator, unfused,      openmp};
  kMethods[random_bits()() % std::size(kMethods)](call);
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): the name of a template cannot stand in them.
#define CORRECT_FOR(method, T)                       \
  DOTBENCH_KERNEL("cpu_correct_" #method, method<T>) \
      .strided()                                     \
      .min_length(0)                                 \
      .scratch(kParts * sizeof(T))
// NOLINTEND(bugprone-macro-parentheses)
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
CORRECT(openmp);
CORRECT(any_method);
