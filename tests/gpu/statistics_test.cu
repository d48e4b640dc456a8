#include "gpu/library_fixture.cuh"
#include "support/statistics_tests.hpp"

namespace dotbench::test {

struct OnGpu : LibraryFixture {
  // Twice, since the bits must repeat.
  template <class T>
  std::vector<Result<T>> run(const Request<T>& request) {
    const GpuVector<T> copy(request.buffer);
    const auto on_gpu = [&](const View<T>& view) {
      return View<T>(copy.data() + (view.data() - request.buffer.data()), view.layout());
    };
    const View<T> x = on_gpu(request.x), y = on_gpu(request.y);
    const Index count = result_count(x, request.axis);
    const GpuVector<Result<T>> results(2 * count, -77);
    for (Result<T>* to : {results.data(), results.data() + count}) {
      if (request.axis) {
        call(request, x, y, *request.axis, to);
      } else {
        call(request, x, y, to);
      }
    }
    std::vector<Result<T>> both = results.read();
    for (Index i = 0; i < count; ++i) EXPECT_EQ(bits_of(both[i]), bits_of(both[count + i]));
    both.resize(count);
    return both;
  }

  template <class T, class... Rest>
  void call(const Request<T>& request, const View<T>& x, const View<T>& y, Rest... rest) {
    const Statistic statistic = request.statistic;
    if (statistic == Statistic::mean) gpu::mean(x, rest..., scratch(), stream());
    if (statistic == Statistic::exact_mean) gpu::exact_mean(x, rest..., scratch(), stream());
    if (statistic == Statistic::var) gpu::var(x, rest..., scratch(), stream(), request.ddof);
    if (statistic == Statistic::cosine) gpu::cosine(x, y, rest..., scratch(), stream());
    if (statistic == Statistic::sqdist) gpu::sqdist(x, y, rest..., scratch(), stream());
  }
};

INSTANTIATE_TYPED_TEST_SUITE_P(Gpu, Statistics, OnGpu, );

using GpuExactMean = OnGpu;

TEST_F(GpuExactMean, SettlesTheTiesOfPairsInOnePassOnAnyCard) {
  for (const bool slow_doubles : {false, true}) {
    detail::ScratchAccess::gpu(scratch()).slow_doubles = slow_doubles;
    in_both_precisions([&](auto real) {
      using Real = decltype(real);
      constexpr Real kUlp = std::numeric_limits<Real>::epsilon();
      const std::vector<Real> values = {1, 1 + kUlp, 1 + kUlp, 1 + 2 * kUlp};
      const View<Real> x(values.data(), 4, 0, {2, 2}, {2, 1});
      EXPECT_THAT(run(Request<Real>{Statistic::exact_mean, values, x, x, 1, 0}),
                  testing::ElementsAre(1, 1 + 2 * kUlp));
    });
    EXPECT_EQ(fallbacks(), 0);
  }
}

}  // namespace dotbench::test
