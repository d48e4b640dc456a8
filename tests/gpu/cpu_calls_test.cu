// nvcc must compile the CPU's calls without a warning, so this takes them from no module.
#include <gtest/gtest.h>

#include "dotbench/cpu.hpp"

namespace dotbench::test {
namespace {

TEST(CpuCallsInACudaFile, GiveTheirResults) {
  const double values[] = {3, 0, 4, 2};
  const View<double> x(values, 4, 0, {2, 2}, {2, 1});
  double results[2] = {};
  EXPECT_EQ(cpu::exact_dot(x, x), cpu::dot(x, x));
  cpu::nrm2(x, 0, results);
  EXPECT_EQ(results[0], 5);
  cpu::cosine(x, x, 0, results);
  EXPECT_EQ(results[1], 1);
  cpu::mean(x, 0, results);
  EXPECT_EQ(results[0], 3.5);
  cpu::var(x, 0, results);
  EXPECT_EQ(results[1], 1);
}

}  // namespace
}  // namespace dotbench::test
