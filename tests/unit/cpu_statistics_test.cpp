#include "cpu_modules.hpp"
#include "support/statistics_tests.hpp"

namespace dotbench::test {

struct OnCpu : testing::Test {
  template <class T>
  std::vector<Result<T>> run(const Request<T>& request) {
    const auto& [statistic, buffer, x, y, axis, ddof] = request;
    std::vector<Result<T>> results(result_count(x, axis));
    Result<T>* const to = results.data();
    if (!axis) {
      *to = statistic == Statistic::mean         ? cpu::mean(x)
            : statistic == Statistic::exact_mean ? cpu::exact_mean(x)
            : statistic == Statistic::var        ? cpu::var(x, ddof)
            : statistic == Statistic::cosine     ? cpu::cosine(x, y)
                                                 : cpu::sqdist(x, y);
      return results;
    }
    if (statistic == Statistic::mean) cpu::mean(x, *axis, to);
    if (statistic == Statistic::exact_mean) cpu::exact_mean(x, *axis, to);
    if (statistic == Statistic::var) cpu::var(x, *axis, to, ddof);
    if (statistic == Statistic::cosine) cpu::cosine(x, y, *axis, to);
    if (statistic == Statistic::sqdist) cpu::sqdist(x, y, *axis, to);
    return results;
  }
};

INSTANTIATE_TYPED_TEST_SUITE_P(Cpu, Statistics, OnCpu, );

TEST(CpuStatistics, HaveTheSameBitsForAnyNumberOfThreads) {
  std::vector<double> values(400001);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = std::sin(i) + 1e3;
  const View<double> x(values.data(), 400000), y(values.data() + 1, 400000);
  EXPECT_EQ(cpu::mean(x, 1), cpu::mean(x, 3));
  EXPECT_EQ(cpu::var(x, 0, 1), cpu::var(x, 0, 3));
  EXPECT_EQ(cpu::cosine(x, y, 1), cpu::cosine(x, y, 3));
  EXPECT_EQ(cpu::sqdist(x, y, 1), cpu::sqdist(x, y, 3));
}

}  // namespace dotbench::test
