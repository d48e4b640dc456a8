#include "inputs/suites.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "support/errors.hpp"

namespace dotbench::bench {
namespace {

using Sizes = std::vector<Index>;
using Pairs = std::vector<std::pair<Index, Index>>;

constexpr Index two_to(int exponent) { return Index{1} << exponent; }

Sizes powers_of_two(int first, int last, int step) {
  Sizes sizes;
  for (int exponent = first; exponent <= last; exponent += step) sizes.push_back(two_to(exponent));
  return sizes;
}

Sizes powers_of_four(int first, int last) { return powers_of_two(first, last, 2); }

// A list of cases that each step multiplies by the values of one parameter.
class Sweep {
 public:
  explicit Sweep(const Sizes& sizes, const std::vector<Type>& types = {Type::f32, Type::f64}) {
    for (const Type type : types) {
      for (const Index n : sizes) {
        Case& c = cases_.emplace_back();
        c.type = type;
        c.n = n;
      }
    }
  }

  Sweep& ops(const std::vector<Op>& ops) {
    return times(ops.size(), [&](Case& c, std::size_t i) { c.op = ops[i]; });
  }
  Sweep& data(const std::vector<Data>& data) {
    return times(data.size(), [&](Case& c, std::size_t i) { c.recipe.data = data[i]; });
  }
  Sweep& conditions(const std::vector<double>& conditions) {
    return data({Data::ill_conditioned}).times(conditions.size(), [&](Case& c, std::size_t i) {
      c.recipe.condition = conditions[i];
    });
  }
  Sweep& strides(const Sizes& strides) {
    return times(strides.size(), [&](Case& c, std::size_t i) { c.incx = c.incy = strides[i]; });
  }
  Sweep& offsets(const Pairs& offsets) {
    return times(offsets.size(), [&](Case& c, std::size_t i) {
      c.offsets = {offsets[i].first, offsets[i].second};
    });
  }
  Sweep& orders(const std::vector<std::vector<Order>>& orders) {
    return times(orders.size(), [&](Case& c, std::size_t i) { c.orders = orders[i]; });
  }
  Sweep& cold_and_hot() {
    return times(2, [](Case& c, std::size_t i) { c.cache = i == 0 ? Cache::cold : Cache::hot; });
  }
  Sweep& axes() {
    return times(2, [](Case& c, std::size_t i) { c.axes = {static_cast<int>(i)}; });
  }
  Sweep& hot_in_each_timing() {
    return times(3, [](Case& c, std::size_t i) {
      c.cache = Cache::hot;
      c.timing = static_cast<TimingMode>(i);
    });
  }
  Sweep& with(const std::function<void(Case&)>& change) {
    for (Case& c : cases_) change(c);
    return *this;
  }
  Sweep& backwards_x() {
    return with([](Case& c) { c.incx = -1; });
  }
  Sweep& result_on_host() {
    return with([](Case& c) {
      c.result_on = ResultOn::host;
      c.on_cpu = OnCpu::never;
    });
  }
  Sweep& shaped(const std::vector<Shape>& shapes, const std::vector<Slice>& slices = {}) {
    return with([&](Case& c) {
      c.shapes = shapes;
      c.slices = slices;
    });
  }
  Sweep& rows_filling(Index terms) {
    return ops({Op::batched}).with([&](Case& c) { c.batch = terms / c.n; });
  }
  Sweep& indices(int bits, IndexOrder order, int base = 0) {
    return ops({Op::gather}).with([&](Case& c) { c.index = {bits, base, order, 0, nullptr}; });
  }
  Sweep& scattered(const Sizes& outputs, IndexOrder order = IndexOrder::random) {
    return ops({Op::scatter}).times(outputs.size(), [&](Case& c, std::size_t i) {
      c.outputs = outputs[i];
      c.index.order = order;
    });
  }
  Sweep& in_ranges(const Sizes& means, Arrangement lengths) {
    return ops({Op::segments}).times(means.size(), [&](Case& c, std::size_t i) {
      c.outputs = c.n / means[i];
      c.lengths = lengths;
    });
  }
  Sweep& sparse(Arrangement matrix) {
    return ops({Op::spmv}).with([&](Case& c) { c.matrix = matrix; });
  }
  // How many terms the CPU takes beside a GPU, and alone.
  Sweep& cpu_up_to(Index beside_gpu, Index alone = kCpuTerms) {
    return with([&](Case& c) {
      const Index terms = extent_of(problem_of(c)).terms();
      if (terms > beside_gpu) c.on_cpu = std::max(c.on_cpu, OnCpu::without_gpu);
      if (terms > alone) c.on_cpu = OnCpu::never;
    });
  }

  Sweep& operator+=(const Sweep& other) {
    cases_.insert(cases_.end(), other.cases_.begin(), other.cases_.end());
    return *this;
  }
  const std::vector<Case>& cases() const { return cases_; }

 private:
  Sweep& times(std::size_t count, const std::function<void(Case&, std::size_t)>& set) {
    std::vector<Case> product;
    for (const Case& c : cases_) {
      for (std::size_t i = 0; i < count; ++i) set(product.emplace_back(c), i);
    }
    cases_ = std::move(product);
    return *this;
  }

  std::vector<Case> cases_;
};

std::vector<Case> quick_cases() {
  const Sizes middle = {two_to(18)};
  Sweep all({two_to(10), two_to(14), 100'003, two_to(18), two_to(22)});
  all += Sweep(middle).with([](Case& c) { c.cache = Cache::hot; });
  all += Sweep(middle).strides({2, 8, -1}).cpu_up_to(0);
  all += Sweep(middle).offsets({{1, 3}}).cpu_up_to(0);
  all += Sweep({two_to(14)}).result_on_host();
  return all.cases();
}

std::vector<Case> default_cases() {
  Sizes sizes = powers_of_four(10, 28);
  sizes.insert(sizes.end(), {3'001, 100'003, 2'500'009, 40'000'003});
  std::sort(sizes.begin(), sizes.end());
  Sweep all = Sweep(sizes).cold_and_hot().cpu_up_to(kCpuTerms);
  // At 2^14 every variant keeps to the budget, even one_thread when each load misses the cache.
  all += Sweep(Sizes{two_to(14), two_to(24)}).strides({2, 3, 4, 8, 32, -1}).cpu_up_to(0);
  all += Sweep({two_to(24)}).backwards_x().cpu_up_to(0);
  all += Sweep({two_to(16), two_to(24)}).offsets({{1, 1}, {1, 2}}).cpu_up_to(0);
  all += Sweep({two_to(10), two_to(14), two_to(18)}).cold_and_hot().result_on_host();
  return all.cases();
}

std::vector<Case> classic_cases() {
  Sweep all = Sweep({1024}, {Type::f32}).with([](Case& c) { c.launch = LaunchShape{1, 1024}; });
  all += Sweep({2'000'000}, {Type::f64});
  all += Sweep({400'000}, {Type::f32}).data({Data::positive});
  all += Sweep({400'000}, {Type::f32}).data({Data::positive}).indices(32, IndexOrder::ascending, 1);
  return all.cases();
}

std::vector<Case> accuracy_cases() {
  const Sizes small = {two_to(14)};
  const Sizes large = {two_to(24)};
  Sweep all = Sweep(powers_of_four(10, 24)).data({Data::uniform, Data::positive, Data::wide_range});
  all += Sweep(small, {Type::f32})
             .conditions({1e2, 1e4, 1e6, 1e8, 1e10, 1e12, 1e14, 1e16, 1e18, 1e20});
  all += Sweep(small, {Type::f64})
             .conditions({1e2, 1e4, 1e8, 1e12, 1e16, 1e20, 1e24, 1e28, 1e32, 1e36, 1e40});
  all += Sweep(large, {Type::f32}).conditions({1e20, 1e40});
  all += Sweep(large, {Type::f64}).conditions({1e40});
  all += Sweep(Sizes{two_to(15), two_to(24)}).data({Data::whole_range});
  return all.cpu_up_to(two_to(20)).cases();
}

Sweep view_cases() {
  const auto interior = [](Index side) { return Range{1, side - 1}; };
  Sweep all({Index{4094} * 4094});
  all += Sweep({0}).shaped({{4096, 4096}}, {{interior(4096), interior(4096)}});
  all += Sweep({0}, {Type::f32})
             .shaped({{20, 20}}, {{interior(20), interior(20)}})
             .orders({{Order::col}});
  all +=
      Sweep({0}, {Type::f32})
          .shaped({{34, 34, 66, 130}}, {{interior(34), interior(34), interior(66), interior(130)}});
  all += Sweep({0}, {Type::f32}).shaped({{1024, 1024}}).orders({{Order::row, Order::col}});
  return all;
}

Sweep gather_cases() {
  const Sizes sizes = {400'000, two_to(24)};
  Sweep all = Sweep({two_to(14), 400'000, two_to(24)}).indices(32, IndexOrder::ascending);
  all += Sweep(sizes, {Type::f32}).indices(32, IndexOrder::random);
  all += Sweep(sizes, {Type::f32}).indices(64, IndexOrder::ascending);
  return all;
}

Sweep batched_cases() {
  Sweep all = Sweep({16, 128, 1024, 16'384, two_to(22)}, {Type::f32}).rows_filling(two_to(24));
  all += Sweep({128}).rows_filling(two_to(16));
  all += Sweep({0}, {Type::f32}).ops({Op::batched}).shaped({{16'384, 1024}, {1024}});
  return all;
}

// Each matrix is the corner of a larger one, so that its leading dimension matters.
Sweep gemm_cases() {
  return Sweep({0})
      .ops({Op::gemm})
      .shaped({{72, 136}, {136, 56}}, {{{0, 64}, {0, 128}}, {{0, 128}, {0, 48}}})
      .orders({{Order::row, Order::row},
               {Order::row, Order::col},
               {Order::col, Order::row},
               {Order::col, Order::col}});
}

std::vector<Case> ops_cases() {
  const Sizes few = {two_to(12), two_to(18), two_to(24)};
  Sweep all = view_cases();
  all += gather_cases();
  all += batched_cases();
  all += Sweep(powers_of_four(12, 28), {Type::f32}).ops({Op::iamax, Op::iamin});
  all += Sweep(few, {Type::f64}).ops({Op::iamax, Op::iamin});
  all += Sweep({two_to(18)}, {Type::f32}).ops({Op::iamax}).strides({3});
  all += gemm_cases();
  all += Sweep(powers_of_four(10, 28), {Type::f16, Type::bf16, Type::c64, Type::c128});
  all += Sweep(few, {Type::c64, Type::c128}).ops({Op::dotc});
  return all.cpu_up_to(400'000).cases();
}

std::vector<Case> reduction_cases() {
  return Sweep(powers_of_two(12, 28, 4))
      .ops({Op::sum, Op::asum, Op::nrm2})
      .cpu_up_to(two_to(20))
      .cases();
}

std::vector<Case> matrix_cases() {
  Sweep all(Sizes{});
  for (const auto& [rows, length] : Pairs{
           {8, two_to(20)}, {32, two_to(20)}, {4096, 4096}, {two_to(17), 128}, {two_to(20), 16}}) {
    all += Sweep({0}).ops({Op::batched}).shaped({{rows, length}, {length}});
    all += Sweep({0}).ops({Op::sum}).shaped({{rows, length}}).axes();
  }
  return all.orders({{Order::row}, {Order::col}}).cpu_up_to(0).cases();
}

std::vector<Case> corner_cases() {
  Sweep all(Sizes{});
  for (const Shape& shape :
       {Shape{4096, 1024}, Shape{3, two_to(18)}, Shape{two_to(18), 3}, Shape{two_to(14), 50}}) {
    all += Sweep({0}, {Type::f32}).shaped({shape}).axes().ops({Op::sum, Op::var, Op::cosine});
  }
  all += Sweep({0}, {Type::f32}).ops({Op::sum}).shaped({{64, 64, 196}}).with([](Case& c) {
    c.axes = {0, 2};
  });
  all += Sweep({0}, {Type::f32}).shaped({{3, two_to(18)}}).axes().ops({Op::mean});
  all += Sweep({0}, {Type::c128}).shaped({{two_to(16), 16}}).axes().ops({Op::sum});
  all += Sweep({0}, {Type::f32}).shaped({{two_to(18), 4}}, {{{0, two_to(18)}, {0, 3}}});
  all += Sweep({two_to(18)}, {Type::c128}).ops({Op::sum}).strides({16});
  const Sizes whole = {two_to(20)};
  all += Sweep(whole, {Type::f64, Type::f16}).ops({Op::sum, Op::nrm2});
  all += Sweep(whole, {Type::f32}).ops({Op::sum}).strides({2});
  all += Sweep(whole).ops({Op::sum, Op::dot}).data({Data::whole_range});
  all += Sweep({64, 1024}, {Type::f32});
  return all.with([](Case& c) { c.cache = Cache::hot; }).cases();
}

std::vector<Case> statistics_cases() {
  Sweep all(Sizes{});
  for (const auto& [rows, length] :
       Pairs{{1, two_to(24)}, {16'384, 1024}, {4096, 4096}, {64, two_to(17)}}) {
    all += Sweep({0}, {Type::f32, Type::bf16}).shaped({{rows, length}});
  }
  return all.ops({Op::mean, Op::var, Op::cosine, Op::sqdist})
      .with([](Case& c) { c.axes = {1}; })
      .cpu_up_to(0)
      .cases();
}

std::vector<Case> ragged_cases() {
  const Sizes terms = {two_to(24)};
  Sweep all = Sweep({two_to(20)}).scattered({two_to(16)});
  all += Sweep(terms).scattered({16, 1024, two_to(16), two_to(20), two_to(24)});
  all += Sweep(terms).scattered({two_to(20)}, IndexOrder::skewed);
  const auto rows = [](Index count, Index width) {
    return Sweep({count}, {Type::f32}).shaped({{count, width}});
  };
  all += rows(two_to(20), 16).scattered({two_to(16)});
  all += rows(two_to(20), 128).scattered({two_to(16)});
  all += rows(two_to(20), 128).scattered({two_to(16)}, IndexOrder::skewed);
  all += rows(two_to(16), 4096).scattered({two_to(13)});
  all += rows(two_to(15), 768).scattered({two_to(15)}, IndexOrder::skewed);
  for (const Arrangement lengths : {Arrangement::equal, Arrangement::skewed})
    all += Sweep(terms).in_ranges({4, 64, 4096}, lengths);
  all += Sweep({two_to(22)}).sparse(Arrangement::five_point);
  all += Sweep({two_to(21)}).sparse(Arrangement::twenty_seven_point);
  all += Sweep({two_to(18)}).sparse(Arrangement::random);
  all += Sweep({two_to(20)}).sparse(Arrangement::power_law);
  // With 64 terms or more that span every exponent, no fast pass can settle an output.
  Sweep hostile = Sweep(terms).scattered({1024, two_to(16)});
  hostile += Sweep(terms, {Type::f32}).in_ranges({4096}, Arrangement::equal);
  hostile += Sweep({two_to(18)}, {Type::f64}).sparse(Arrangement::random);
  all += hostile.data({Data::whole_range});
  return all.cpu_up_to(two_to(20), two_to(25)).cases();
}

std::vector<Case> in_use_cases() {
  return Sweep(powers_of_four(10, 20)).hot_in_each_timing().cpu_up_to(0).cases();
}

std::vector<Case> full_cases() {
  Sizes sizes;
  for (const Index size : powers_of_two(4, 31, 1))
    sizes.insert(sizes.end(), {size, size / 2 * 3 + 1});
  const Sizes spaced = powers_of_two(12, 24, 4);
  Sweep all = Sweep(sizes).cold_and_hot().cpu_up_to(kCpuTerms);
  all += Sweep(spaced).strides({2, 3, 4, 5, 8, 16, 32, -1, -2, 0}).cpu_up_to(two_to(16));
  all += Sweep(spaced).backwards_x().cpu_up_to(two_to(16));
  all += Sweep(spaced).offsets({{1, 1}, {2, 2}, {0, 1}, {1, 2}, {3, 1}}).cpu_up_to(two_to(16));
  all += Sweep(powers_of_four(10, 24)).cold_and_hot().result_on_host();
  return all.cases();
}

std::vector<Case> gate_cases() {
  Sizes sizes = powers_of_four(10, 18);
  for (const Index size : powers_of_two(20, 24, 1)) sizes.push_back(size);
  return Sweep(sizes).cpu_up_to(0, two_to(22)).cases();
}

}  // namespace

const std::vector<Suite>& all_suites() {
  constexpr double kBrief = 0.025;
  static const std::vector<Suite> suites = {
      {"quick", "a small cut of default", quick_cases, 3, kBrief},
      {"default", "f32 and f64 dots of 2^10 to 2^28 elements, with strides and misalignments",
       default_cases, 5, kBrief},
      {"classic", "1,024 floats in one block, 2,000,000 doubles, 400,000 positive floats",
       classic_cases, 3, 1},
      {"accuracy", "error against condition and size, over many seeds, runs and launch shapes",
       accuracy_cases, 2, kBrief, false, true},
      {"ops", "views, gather, batched, iamax, iamin, gemm, and 16-bit and complex types", ops_cases,
       5, kBrief},
      {"reductions", "sum, asum and nrm2 of 2^12 to 2^28 elements", reduction_cases, 5, kBrief},
      {"matrix", "matrices times a vector, and their sums along each axis, in both orders",
       matrix_cases, 3, kBrief},
      {"ragged", "scatter-adds, sums of ranges and sparse products, even and skewed", ragged_cases,
       2, kBrief},
      {"statistics", "the mean, variance, cosine and squared distance of each row",
       statistics_cases, 2, kBrief},
      {"corners", "hot sums that need loops of their own: columns, short rows, halves, hard data",
       corner_cases, 2, kBrief},
      {"in_use", "short hot dots: alone, back to back and in a graph", in_use_cases, 5, kBrief,
       true},
      {"full", "a dense default that goes past 2^31 elements", full_cases, 5, 0.1},
      {"gate", "twenty cold dots and only the leading variants, for gating merges", gate_cases, 10,
       kBrief, true},
  };
  return suites;
}

const Suite& find_suite(std::string_view name) {
  std::vector<std::string> names;
  for (const Suite& suite : all_suites()) {
    if (suite.name == name) return suite;
    names.push_back(suite.name);
  }
  throw UsageError(
      fmt::format("there is no suite '{}'. Choose from {}.", name, fmt::join(names, ", ")));
}

std::vector<Case> plain_cases() { return Sweep(powers_of_four(10, 24)).cases(); }

}  // namespace dotbench::bench
