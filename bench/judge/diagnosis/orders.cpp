#include "judge/diagnosis/orders.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "dotbench/cpu/machine.hpp"

namespace dotbench::bench::diagnosis {
namespace {

using Method = SummationOrder::Method;

struct KeepsAllBits {
  template <class Real>
  Real operator()(Real value) const {
    return value;
  }
};

struct KeepsBitsOf {
  Type format;

  template <class Real>
  Real operator()(Real value) const {
    return static_cast<Real>(round_to(format, value));
  }
};

template <class Real, class Keep = KeepsAllBits>
class Simulation {
 public:
  Simulation(const Factors<Real>& factors, const SummationOrder& order, Keep keep = {})
      : x_(factors.x), y_(factors.y), size_(factors.size), order_(order), keep_(keep) {}

  Real run() const {
    switch (order_.method) {
      case Method::grid:
        return order_.blocks == 1 && order_.threads == 1 ? loop(0, 0, size_) : grid();
      case Method::reversed:
        return reversed();
      case Method::shuffled:
        return shuffled();
      case Method::pieces:
        return pieces();
      case Method::complex_pieces:
        return complex_pieces();
      case Method::pairwise:
        return pairwise(0, size_);
    }
    return 0;
  }

 private:
  Real add(Real sum, Index i) const {
    return order_.fused ? keep_(std::fma(x_[i], y_[i], sum))
                        : plus(sum, keep_(detail::multiply_once(x_[i], y_[i])));
  }

  Real plus(Real a, Real b) const { return keep_(a + b); }

  Real loop(Real sum, Index first, Index end) const {
    return detail::host::with_widest_vectors([&] {
      Real total = sum;
      for (Index i = first; i < end; ++i) total = add(total, i);
      return total;
    });
  }

  // Term first + i goes to lane i modulo `lanes`.
  void deal(Real* sums, Index lanes, Index first, Index end) const {
    std::fill(sums, sums + lanes, Real{0});
    detail::host::with_widest_vectors([&] {
      for (Index start = first; start < end; start += lanes) {
        const Index active = std::min(lanes, end - start);
        for (Index lane = 0; lane < active; ++lane) sums[lane] = add(sums[lane], start + lane);
      }
    });
  }

  Real tree(Real* sums, Index count) const {
    Index step = 1;
    while (2 * step < count) step *= 2;
    for (; step > 0; step /= 2) {
      for (Index i = 0; i < std::min(step, count - step); ++i) {
        sums[i] = plus(sums[i], sums[i + step]);
      }
    }
    return count > 0 ? sums[0] : 0;
  }

  Real grid() const {
    const Index threads = order_.threads;
    const Index lanes = order_.blocks == 0 ? size_ : std::min(size_, order_.blocks * threads);
    const bool one_term_each = lanes == size_;
    std::vector<Real> sums(one_term_each ? std::min(threads, lanes) : lanes);
    if (!one_term_each) deal(sums.data(), lanes, 0, size_);
    std::vector<Real> blocks;
    for (Index first = 0; first < lanes; first += threads) {
      const Index active = std::min(threads, lanes - first);
      if (one_term_each) deal(sums.data(), active, first, first + active);
      blocks.push_back(tree(&sums[one_term_each ? 0 : first], active));
    }
    if (order_.blocks_in_a_tree) return tree(blocks.data(), static_cast<Index>(blocks.size()));
    Real sum = 0;
    for (const Real block : blocks) sum = plus(sum, block);
    return sum;
  }

  Real reversed() const {
    return detail::host::with_widest_vectors([&] {
      Real sum = 0;
      for (Index i = size_ - 1; i >= 0; --i) sum = add(sum, i);
      return sum;
    });
  }

  // A long sum is shuffled in runs, as warps arrive.
  Real shuffled() const {
    const Index run = 1 + size_ / 16384;
    std::vector<Index> runs(detail::divide_up(size_, run));
    for (std::size_t i = 0; i < runs.size(); ++i) {
      runs[i] = static_cast<Index>(i);
      std::swap(runs[i], runs[random_bits(scramble(order_.blocks), runs[i]) % (i + 1)]);
    }
    Real sum = 0;
    for (const Index r : runs) sum = loop(sum, r * run, std::min(size_, (r + 1) * run));
    return sum;
  }

  // As OpenMP's static schedule cuts them: the first pieces are one longer.
  Real pieces() const {
    const auto start = [&](Index piece) {
      return piece * (size_ / order_.blocks) + std::min(piece, size_ % order_.blocks);
    };
    Real sum = 0;
    for (Index p = 0; p < order_.blocks; ++p) sum = plus(sum, loop(0, start(p), start(p + 1)));
    return sum;
  }

  Real complex_pieces() const {
    const Index length = 2 * detail::divide_up(size_ / 2, order_.blocks);
    Real sum = 0;
    for (Index first = 0; first < size_; first += length) {
      Real piece = 0;
      for (Index i = first; i + 1 < std::min(first + length, size_); i += 2)
        piece = plus(piece, add(add(0, i), i + 1));
      sum = plus(sum, piece);
    }
    return sum;
  }

  Real pairwise(Index first, Index count) const {
    if (count < 8) return loop(0, first, first + count);
    if (count > 128) {
      const Index half = count / 16 * 8;
      return plus(pairwise(first, half), pairwise(first + half, count - half));
    }
    Real s[8];
    const Index end = first + count / 8 * 8;
    deal(s, 8, first, end);
    const Real low = plus(plus(s[0], s[1]), plus(s[2], s[3]));
    const Real high = plus(plus(s[4], s[5]), plus(s[6], s[7]));
    return loop(plus(low, high), end, first + count);
  }

  const Real* x_;
  const Real* y_;
  Index size_;
  const SummationOrder& order_;
  Keep keep_;
};

void add_both_ways(std::vector<SummationOrder>& orders, SummationOrder order) {
  orders.push_back(order);
  order.name += ", with fused multiply-add";
  order.fused = true;
  orders.push_back(order);
}

void add_launch(std::vector<SummationOrder>& orders, Index blocks, Index threads) {
  for (const bool in_a_tree : {false, true}) {
    if (in_a_tree && blocks == 1) return;
    const std::string finish = in_a_tree ? ", then a tree of the blocks" : "";
    if (blocks == 0) {
      orders.push_back({fmt::format("a tree in each block of {} products{}", threads, finish),
                        Method::grid, 0, threads, false, in_a_tree});
    } else {
      add_both_ways(orders, {fmt::format("a {}x{} launch with a tree in each block{}", blocks,
                                         threads, finish),
                             Method::grid, blocks, threads, false, in_a_tree});
    }
  }
}

bool is_poor(const SummationOrder& order, Index products) {
  constexpr Index kFewestGoodSums = 32;
  constexpr Index kLongestGoodLoop = 1024;
  const bool is_loop_over_runs = order.blocks == 0 && order.threads < kFewestGoodSums;
  if (is_loop_over_runs) return products / order.threads > kLongestGoodLoop;
  const bool is_one_loop = order.method == Method::reversed || order.method == Method::shuffled;
  const Index sums = is_one_loop ? 1 : order.blocks * order.threads;
  return order.method != Method::pairwise && sums > 0 && sums < kFewestGoodSums &&
         products / sums > kLongestGoodLoop;
}

template <class Real>
std::vector<NamedResult> sorted_sums(const Factors<Real>& factors, const Products& products) {
  Factors<Real> terms;
  std::vector<Real>& sorted = terms.own_x;
  for (Index i = 0; i < factors.size; ++i) {
    sorted.push_back(detail::multiply_once(factors.x[i], factors.y[i]));
    if (std::isnan(sorted.back())) sorted.back() = HUGE_VAL;  // NaN cannot be sorted.
  }
  terms.own_y.assign(sorted.size(), 1);
  terms.read_own();

  std::vector<NamedResult> results;
  const auto add_both_directions = [&](const char* key) {
    for (const char* direction : {"rising", "falling"}) {
      for (const Index lanes : {1, 4, 8, 16, 32, 64}) {
        const SummationOrder order{"", Method::grid, 1, lanes};
        const std::string how = lanes == 1 ? "one loop" : fmt::format("{} vector lanes", lanes);
        results.push_back({fmt::format("{} over terms sorted by {} {}", how, direction, key),
                           products.result_of(Simulation(terms, order).run())});
      }
      std::reverse(sorted.begin(), sorted.end());
    }
  };
  std::sort(sorted.begin(), sorted.end());
  add_both_directions("value");
  const auto positives = std::lower_bound(sorted.begin(), sorted.end(), Real{0});
  std::reverse(sorted.begin(), positives);
  std::inplace_merge(sorted.begin(), positives, sorted.end(),
                     [](Real a, Real b) { return std::fabs(a) < std::fabs(b); });
  add_both_directions("magnitude");
  return results;
}

}  // namespace

std::vector<SummationOrder> common_orders(const Problem& problem,
                                          std::optional<LaunchShape> launch) {
  const Index products = products_per_sum(problem);
  const bool is_long =
      extent_of(problem).terms() * operation(problem.op).products_per_term(parts_of(problem.type)) >
      kLongSum;
  std::vector<SummationOrder> orders;
  add_both_ways(orders, {"one loop from first to last"});
  orders.push_back({"one loop from last to first", Method::reversed});
  if (launch) add_launch(orders, launch->blocks, launch->threads);
  orders.push_back(pairwise_order());
  add_launch(orders, 300, 256);
  for (const Index threads : {256, 1024, 512, 128, 64, 32}) {
    if (!is_long || threads == 256) add_launch(orders, 0, threads);
    if (!is_long && threads >= 256) add_launch(orders, 1, threads);
  }
  if (!is_long) add_launch(orders, 32, 256);
  for (const Index lanes : {2, 4, 8, 16, 32, 64}) {
    SummationOrder in_lanes{fmt::format("{} vector lanes", lanes), Method::grid, 1, lanes};
    in_lanes.of_libraries = lanes >= (natural_scalar(problem.type) == Scalar::f64 ? 2 : 4);
    if (is_long) {
      orders.push_back(in_lanes);
    } else {
      add_both_ways(orders, in_lanes);
    }
    if (is_long && lanes > 8) continue;
    orders.push_back(
        {fmt::format("{} threads, each with a contiguous piece", lanes), Method::pieces, lanes});
  }
  for (Index seed = 1; seed <= (is_long ? 2 : 8); ++seed) {
    orders.push_back({"a random order, as atomics give", Method::shuffled, seed});
  }
  orders.push_back({"one loop over sums of 8 terms, as in PyTorch's matmul", Method::grid, 0, 8});
  orders.back().of_libraries = true;
  if (operation(problem.op).products_per_term(parts_of(problem.type)) == 2) {
    for (const Index pieces : {1, 2, 4, 8}) {
      const std::string loops = pieces == 1 ? "one loop" : fmt::format("{} threads", pieces);
      orders.push_back({loops + " over whole complex terms", Method::complex_pieces, pieces});
      orders.back().of_libraries = true;
    }
  }
  for (SummationOrder& own : judged(problem.op).orders()) orders.push_back(std::move(own));
  for (SummationOrder& order : orders) order.poor = is_poor(order, products);
  return orders;
}

double dot_in_order(const Values& x, const Values& y, const SummationOrder& order, Type format) {
  const Factors<double> factors{x.data(), y.data(), static_cast<Index>(x.size()), {}, {}};
  return Simulation(factors, order, KeepsBitsOf{format}).run();
}

double Products::add_in_order(const SummationOrder& order) const {
  return visit(
      [&](const auto& factors) -> double { return result_of(Simulation(factors, order).run()); });
}

double Products::add_in_16_bits(const SummationOrder& order, Type format) const {
  return visit([&](const auto& factors) {
    return round_to(format, result_of(Simulation(factors, order, KeepsBitsOf{format}).run()));
  });
}

std::vector<NamedResult> add_sorted(const Products& products) {
  return products.visit([&](const auto& factors) { return sorted_sums(factors, products); });
}

}  // namespace dotbench::bench::diagnosis
