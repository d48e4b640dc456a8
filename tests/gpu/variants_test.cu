// Every GPU variant through the judge, on each operation and type. It is kept short enough for
// compute-sanitizer; `dotbench check` has the long battery.
#include <gmock/gmock.h>

#include <set>

#include "gpu/gpu_test.cuh"
#include "model/generated_patterns.hpp"
#include "model/names.hpp"
#include "unit/fake_variants.hpp"
#include "variants/table.hpp"

namespace dotbench::test {
namespace {

using namespace bench;  // NOLINT(google-build-using-namespace)
using detail::make_layout;

using Names = std::set<std::string>;

Names operator+(Names a, const Names& b) {
  a.insert(b.begin(), b.end());
  return a;
}

Names only_if(bool holds, const Names& names) { return holds ? names : Names{}; }
bool is_float_or_double(Type type) { return type == Type::f32 || type == Type::f64; }
Names ours(Type type) {
  return Names{"tuned", "exact", "read"} + only_if(size_of(type) <= 4, {"exact_single"});
}

class GpuVariants : public GpuTest {
 protected:
  SharedPattern pattern;

  // Judges each variant that takes the problem, of which `takers` must be some.
  Names judge(const Names& takers, Op op, Type type, const Array& x, const Array& y,
              const CallOptions& options = {}, Axes axis = {}) {
    Problem problem;
    problem.op = op;
    problem.type = type;
    problem.x = x;
    problem.y = y;
    problem.axis = axis;
    problem.index.bits = type == Type::f64 ? 64 : 32;
    problem.index.base = 1;
    problem.pattern = pattern;
    validate(problem);
    Job job{nullptr, std::make_shared<const Problem>(problem), options};
    SCOPED_TRACE(name_of(op) + " in " + name_of(type) + ", " + format_shape(x.layout) +
                 " elements from " + std::to_string(x.offset));
    Names judged;
    for (const Variant& variant : variants_) {
      if (refusal_of(variant, describe_call(problem, options))) continue;
      SCOPED_TRACE(variant.name);
      judged.insert(variant.name);
      job.variant = &variant;
      std::vector<bench::Test> tests = {Timing{variant.name, Cache::hot, 1, 2}};
      if (variant.role != Role::floor)
        tests.insert(tests.end(), {RoundingTest{}, StructureTest{0, 1}});
      for (const bench::Test& test : tests) {
        const Outcome outcome = engine_.run(job.with(test));
        EXPECT_EQ(name_of(outcome.verdict.status()), "pass") << outcome.verdict.reason();
        EXPECT_GT(outcome.calls, 0);
      }
    }
    EXPECT_THAT(judged, testing::IsSupersetOf(takers));
    return judged;
  }

 private:
  std::vector<Variant> variants_ = gpu_variants();
  fakes::LocalEngine engine_{[](DeviceKind) { return open_gpu(0); }};
};

TEST_F(GpuVariants, TakeVectors) {
  for (const Type type : kAllTypes) {
    const Names any_stride = ours(type) + Names{"cublas"} +
                             only_if(is_float_or_double(type), {"one_thread", "tree", "cub"}) +
                             only_if(type == Type::f32, {"wide"});
    const Names dense = any_stride + only_if(is_float_or_double(type), {"tiles"});
    for (const Index n : {0, 1, 1027})
      judge(n > 1 ? dense : any_stride, Op::dot, type, generated_vector(n), generated_vector(n));
    judge(dense, Op::dotc, type, generated_vector(40003, 1, 1), generated_vector(40003, 1, 1));
    judge(any_stride, Op::dot, type, generated_vector(300, -3), generated_vector(300, 0));
  }
}

TEST_F(GpuVariants, TakeOddLaunchesAndAResultOnTheHost) {
  CallOptions options;
  for (const LaunchShape launch : std::vector<LaunchShape>{{3, 100}, {5, 96}, {1, 1024}}) {
    options.launch = launch;
    judge(Names{"tree"} + only_if(launch.threads % 32 == 0, {"shuffle", "tuned", "exact"}), Op::dot,
          Type::f32, generated_vector(2100), generated_vector(2100, 1, 2), options);
  }
  options = {};
  options.result_on = ResultOn::host;
  judge({"tuned", "exact", "cublas_host"}, Op::dot, Type::f64, generated_vector(300),
        generated_vector(300), options);
}

// So few blocks read whole spans with no bounds checks, and then a rest.
TEST_F(GpuVariants, TakeLongStridedVectorsInFewBlocks) {
  CallOptions options;
  options.launch = LaunchShape{3, 256};
  for (const Type type : kAllTypes) {
    judge(ours(type), Op::dotc, type, generated_vector(19999, -3), generated_vector(19999, 2),
          options);
    judge({"tuned", "read"}, Op::iamax, type, generated_vector(19999, 3), {}, options);
  }
}

TEST_F(GpuVariants, TakeViews) {
  const Array interior = generated_array(make_layout({18, 300}, {302, 1}), 303);
  const Array twisted = generated_array(make_layout({3, 4, 5, 6}, {1, -3, 90, 13}));
  const Array dense = generated_array(make_layout({3, 4, 5, 6}, {120, 30, 6, 1}));
  for (const Type type : kAllTypes) {
    const Names takers =
        ours(type) + Names{"cublas_packed"} + only_if(is_float_or_double(type), {"cub"});
    EXPECT_EQ(judge(takers, Op::dot, type, interior, interior).count("cublas"), 0U);
    EXPECT_EQ(judge(takers, Op::dotc, type, twisted, dense).count("cublas"), 0U);
  }
}

TEST_F(GpuVariants, TakeGathersAndSearches) {
  for (const Type type : kAllTypes) {
    judge({"tuned", "exact", "read"}, Op::gather, type, generated_vector(5001),
          generated_vector(20000));
    const Names takers = Names{"tuned", "read"} + only_if(size_of(type) > 2, {"cublas"});
    for (const Op op : {Op::iamax, Op::iamin}) {
      judge(takers, op, type, generated_vector(40003, 1, 1), {});
      judge(takers, op, type, generated_vector(999, 3), {});
    }
  }
}

TEST_F(GpuVariants, TakeSumsAndNorms) {
  const Array matrix = generated_array(make_layout({36, 300}, {304, 1}));
  for (const Type type : kAllTypes) {
    for (const Op op : {Op::sum, Op::asum, Op::nrm2}) {
      const Names cub = only_if(op == Op::sum && is_float_or_double(type), {"cub"});
      const Names cublas =
          only_if(op == Op::nrm2 || (op == Op::asum && size_of(type) > 2), {"cublas"});
      judge(ours(type) + cub + cublas, op, type, generated_vector(40003, 1, 1), {});
      judge(ours(type) + cub, op, type, generated_vector(300, -3), {});
      judge(ours(type), op, type, matrix, {}, {}, 0);
      judge(ours(type) + cub, op, type, matrix, {}, {}, 1);
    }
  }
}

TEST_F(GpuVariants, TakeStatisticsOnlyIfTheyKnowThem) {
  const Names takers = {"tuned", "read"};
  const Array matrix = generated_array(make_layout({36, 300}, {304, 1}));
  const Layout block = make_layout({5, 36, 300}, {11000, 304, 1});
  for (const Op op : {Op::var, Op::cosine, Op::sqdist}) {
    const auto y = [&](const Array& x) { return operation(op).reads_y ? x : Array{}; };
    for (const Type type : {Type::f32, Type::f64, Type::f16, Type::bf16}) {
      const Array vector = generated_vector(40003, 1, 1);
      EXPECT_EQ(judge(takers, op, type, vector, y(vector)), takers);
      for (const int axis : {0, 1}) judge(takers, op, type, matrix, y(matrix), {}, axis);
      judge(takers, op, type, generated_array(block), y(generated_array(block)), {},
            {{0, 2}, block});
    }
  }
}

TEST_F(GpuVariants, TakeMeansOnlyIfTheyKnowThem) {
  const Names takers = {"tuned", "exact", "read"};
  const Array matrix = generated_array(make_layout({36, 300}, {304, 1}));
  for (const Type type : kAllTypes) {
    EXPECT_EQ(judge(takers, Op::mean, type, generated_vector(40003, 1, 1), {}), ours(type));
    judge(takers, Op::mean, type, generated_vector(300, -3), {});
    for (const int axis : {0, 1}) judge(takers, Op::mean, type, matrix, {}, {}, axis);
  }
}

TEST_F(GpuVariants, TakeScattersSegmentsAndSparseProducts) {
  const Names library = {"tuned", "exact", "read"};
  const Array x = generated_vector(5001);
  const Array rows = generated_array(make_layout({5001, 12}, {12, 1}));
  for (const Type type : {Type::f32, Type::f64, Type::bf16}) {
    const Names atomic = only_if(is_float_or_double(type), {"scatter_atomic"});
    const bool narrow = type == Type::f32;  // The indices are.
    pattern = make_pattern({Arrangement::indexed, 5001, 700, 0, IndexOrder::skewed});
    judge(library + atomic + only_if(narrow, {"scatter_shared", "scatter_sorted"}) +
              only_if(type == Type::f64, {"scatter_cas"}),
          Op::scatter, type, x, {});
    judge(library + atomic, Op::scatter_with_y, type, rows, rows);
    pattern = make_pattern({Arrangement::skewed, 5001, 2000});
    judge(library + only_if(narrow, {"cub_segmented"}), Op::segments, type, x, {});
    judge(library + only_if(narrow, {"cub_segmented"}), Op::segments_with_y, type, x, x);
    pattern = make_pattern(matrix_recipe(Arrangement::power_law, 900, 1));
    judge(library, Op::spmv, type, generated_vector(pattern->rows()), generated_vector(900));
  }
}

TEST_F(GpuVariants, TakeBatchesOfCalls) {
  CallOptions options;
  for (const TimingMode mode : {TimingMode::stream, TimingMode::graph}) {
    options.timing = mode;
    judge({"tree", "cub", "cublas", "tuned", "exact"}, Op::dot, Type::f32, generated_vector(9001),
          generated_vector(9001), options);
    judge({"tuned", "exact"}, Op::gather, Type::f64, generated_vector(501), generated_vector(2000),
          options);
  }
}

TEST_F(GpuVariants, TakeBatchesAndMatrixProducts) {
  const auto matrix = [](Index rows, Index columns, Index row_stride, Index column_stride) {
    return generated_array(make_layout({rows, columns}, {row_stride, column_stride}));
  };
  for (const Type type : kAllTypes) {
    const Names products = {"cublas", "tuned", "exact"};
    const Names batches = products + ours(type) + only_if(size_of(type) > 2, {"cublas_gemv"});
    judge(batches, Op::batched, type, matrix(300, 16, 16, 1), matrix(300, 16, 16, 1));
    judge(batches, Op::batched, type, matrix(9, 1001, 1, 9), matrix(9, 1001, 0, 1));
    judge(batches, Op::batched, type, matrix(2, 20000, 20000, 1), matrix(2, 20000, 0, 1));
    judge(products, Op::gemm, type, matrix(5, 40, 41, 1), matrix(40, 7, 1, 40));
    judge(products, Op::gemm, type, matrix(5, 40, 1, 6), matrix(40, 7, 7, 1));
  }
}

}  // namespace
}  // namespace dotbench::test
