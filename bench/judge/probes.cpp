#include "judge/probes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "inputs/operands.hpp"
#include "judge/judged_operation.hpp"

namespace dotbench::bench {
namespace {

constexpr Index kLargestTile = 1 << 16;

struct SumProbe : LengthProbe {
  explicit SumProbe(const LengthProbe& probe) : LengthProbe(probe), finish(finish_of(integers)) {
    const ElementReader x(integers, Side::x);
    const ElementReader y(integers, second_side(integers));
    const Operation& op = operation(integers.op);
    for (Index i = 0; i < length; ++i) {
      for (const auto& [part, a, b] : op.products(1, x[i], y[i])) products.push_back(a * b);
    }
  }

  std::shared_ptr<const Finish> finish;
  std::vector<double> products;

  // The sum behind the result, which is a whole number.
  double value() const {
    return finish->rounds ? std::round(static_cast<double>(finish->sum_behind(result())))
                          : result();
  }

  // Whether the result is far nearer to that than to the right one.
  bool is_finished_as(const WrongFinish& wrong) const {
    const double sum = std::accumulate(products.begin(), products.end(), 0.0);
    const double expected = wrong.result(sum, static_cast<double>(length));
    if (!std::isfinite(expected)) return identical(result(), expected);
    return 16 * std::fabs(result() - expected) <= std::fabs(finish->in_double(sum) - expected);
  }

  bool is_one_product() const {
    return std::find(products.begin(), products.end(), value()) != products.end();
  }

  // Each lane past the end of the last tile has added 1.
  bool counts_padding(Index lanes) const {
    const auto padding = static_cast<double>((lanes - length % lanes) % lanes);
    return value() == std::accumulate(products.begin(), products.end(), padding);
  }

  bool lacks_partial_warp(std::size_t threads) const {
    double sum = 0;
    for (std::size_t i = 0; i < products.size(); ++i)
      sum += i % threads < threads / 32 * 32 ? products[i] : 0;
    return value() == sum;
  }

  bool is_a_leading_sum() const {
    double sum = 0;
    for (const double product : products) {
      if (sum == value()) return true;
      sum += product;
    }
    return false;
  }
};

bool is_power_of_two(Index n) { return n > 0 && (n & (n - 1)) == 0; }

}  // namespace

std::string JudgedOperation::cause_from_probes(const Problem& failed, const Probing& probe,
                                               const std::string& guess, bool on_gpu) const {
  if (parts_of(failed.type) == 2) return "terms are lost, or the parts of a product are mixed up";
  const std::vector<LengthProbe> made = probe();
  const std::vector<SumProbe> probes(made.begin(), made.end());
  const auto all = [&](auto holds) { return std::all_of(probes.begin(), probes.end(), holds); };
  const auto all_failures = [&](auto holds) {
    return all([&](const SumProbe& p) { return !p.verdict.failed() || holds(p); });
  };
  if (all([](const SumProbe& p) { return p.value() == 0; })) {
    // On a card that other programs use, shared memory is often zero when a block starts.
    return fmt::format("it returns zero for every input: the sum never reaches the result{}",
                       on_gpu ? ", or a race reads it before it is written" : "");
  }
  if (all_failures([](const SumProbe& p) { return std::isnan(p.value()); })) {
    return "it reads past an end of x or y, or scratch that it has not written: both hold NaN";
  }
  for (const WrongFinish& wrong : wrong_finishes) {
    if (all([&](const SumProbe& p) { return p.is_finished_as(wrong); })) return wrong.cause;
  }
  for (Index lanes = 2; lanes <= kLargestTile; lanes *= 2) {
    if (!all([&](const SumProbe& p) { return p.counts_padding(lanes); })) continue;
    return "padding is counted: each unused lane past the end adds 1, and should add 0";
  }
  // No warp is dropped before one is full.
  for (std::size_t threads = 33; threads < 1024 && probes[0].length > 32; ++threads) {
    if (!all([&](const SumProbe& p) { return p.lacks_partial_warp(threads); })) continue;
    return fmt::format(
        "the last, partial warp of a block of {} threads is dropped: round the count of warps up",
        threads);
  }
  if (all_failures(std::mem_fn(&SumProbe::is_one_product))) {
    return "one product is left: a race, in which threads overwrite each other's additions, or = "
           "where += is meant";
  }
  if (all_failures(std::mem_fn(&SumProbe::is_a_leading_sum))) {
    return "a dropped tail: the last elements are left out";
  }
  if (all([](const SumProbe& p) { return p.verdict.failed() != is_power_of_two(p.length); })) {
    return "it is right only for powers of two, as a tree that halves an odd count is";
  }
  if (!on_gpu) {
    return guess +
           "terms are wrong, lost or counted twice: look for a wrong formula, op or index, state "
           "that a call leaves, or a race";
  }
  return guess +
         "terms are lost or counted twice: look for a race, a missing barrier, assumed warp "
         "lockstep or a wrong index";
}

}  // namespace dotbench::bench
