// The manual promises that a call on the CPU takes at most 64 KiB of stack.
#include <gtest/gtest.h>
#include <pthread.h>

#include <algorithm>
#include <functional>
#include <limits>
#include <vector>

#include "cpu_modules.hpp"

namespace dotbench::test {
namespace {

// Runs `work` on a stack full of marks, and finds the deepest that it overwrote.
std::ptrdiff_t stack_bytes_of(const std::function<void()>& work) {
  constexpr char kMark = 0x5a;
  std::vector<char> stack(1 << 20, kMark);
  const char* start = nullptr;
  std::function<void()> run = [&] {
    start = static_cast<const char*>(__builtin_frame_address(0));
    work();
  };
  pthread_attr_t attributes;
  pthread_t thread{};
  const auto enter = [](void* function) -> void* {
    (*static_cast<std::function<void()>*>(function))();
    return nullptr;
  };
  EXPECT_EQ(pthread_attr_init(&attributes), 0);
  EXPECT_EQ(pthread_attr_setstack(&attributes, stack.data(), stack.size()), 0);
  EXPECT_EQ(pthread_create(&thread, &attributes, enter, &run), 0);
  EXPECT_EQ(pthread_join(thread, nullptr), 0);
  EXPECT_EQ(pthread_attr_destroy(&attributes), 0);
  return start - &*std::find_if(stack.begin(), stack.end(), [](char c) { return c != kMark; });
}

template <class T>
struct CpuStack : testing::Test {};
using Elements = testing::Types<float, double, Half, Complex<float>, Complex<double>>;
TYPED_TEST_SUITE(CpuStack, Elements, );

// The NaN sends each exact call through its second pass too.
TYPED_TEST(CpuStack, StaysWithin64KiB) {
  using T = TypeParam;
  std::vector<T> buffer(160000);
  buffer[0] = detail::not_a_number<T>();
  std::vector<Result<T>> sums(2);
  std::vector<detail::RealOf<T>> norms(2);
  const auto stack_bytes_along = [&](const View<T>& x, int axis) {
    return stack_bytes_of([&] {
      cpu::exact_sum(x, axis, sums.data(), 1);
      cpu::exact_mean(x, axis, sums.data(), 1);
      cpu::exact_nrm2(x, axis, norms.data(), 1);
      if (axis == 1) cpu::exact_batched(x, x, sums.data(), 1);
      if constexpr (!detail::kIsComplex<T>) {
        cpu::var(x, axis, sums.data(), 0, 1);
        cpu::cosine(x, x, axis, sums.data(), 1);
      }
    });
  };
  for (const Index length : {100, 40000}) {
    for (const Index line_step : {Index{1}, 2 * length}) {
      const View<T> x(buffer.data(), 160000, 0, {2, length}, {line_step, line_step == 1 ? 3 : 2});
      EXPECT_LE(stack_bytes_along(x, 1), 64 << 10) << length << " at steps of " << line_step;
    }
  }
  const View<T> images(buffer.data(), 160000, 0, {4000, 2, 20}, {40, 20, 1});
  EXPECT_LE(stack_bytes_along(images, detail::several_axes(0b101)), 64 << 10);
}

}  // namespace
}  // namespace dotbench::test
