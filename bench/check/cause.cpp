// Most checks differ from the ones before them in one respect, which is then the cause. The first
// check has none before it, so its failures are told apart by which other lengths fail, and how.
#include "check/cause.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "judge/judge.hpp"

namespace dotbench::bench {
namespace {

constexpr double kSlowSeconds = 0.1;  // Too slow to experiment on.
constexpr int kRepeats = 4;

struct Probe {
  Finding finding;
  std::vector<double> products;

  double value() const { return finding.value.at(0); }

  bool is_one_product() const {
    return std::find(products.begin(), products.end(), value()) != products.end();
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

// The failing length, its neighbours, and multiples of a power of two.
std::vector<Probe> probe_lengths(Examiner& examiner, const Variant& variant, const Check& check,
                                 Index n) {
  Index power = 4;
  while (power < n) power *= 2;
  std::vector<Probe> probes;
  for (const Index length : std::set{n, n + 1, n + 2, power, 2 * power, 3 * power, 3 * power + 1,
                                     4 * power, 5 * power - 1}) {
    Probe probe{examiner.attempt(variant, check, length), {}};
    if (probe.finding.status == CheckStatus::skipped) continue;
    const Problem problem = check.problem(length);
    const Scalar scalar = natural_scalar(problem.type);
    const Problem integers = structure_problem(problem, {scalar, scalar}, 0);
    const ElementReader x(integers, Side::x);
    const ElementReader y(integers, Side::y);
    for (Index i = 0; i < length; ++i) probe.products.push_back(x[i].re * y[i].re);
    probes.push_back(probe);
  }
  return probes;
}

std::string cause_from_probes(const std::vector<Probe>& probes) {
  const auto all = [&](auto holds) { return std::all_of(probes.begin(), probes.end(), holds); };
  const auto all_failures = [&](auto holds) {
    return all([&](const Probe& p) { return !p.finding.failed() || holds(p); });
  };
  if (all([](const Probe& p) { return p.value() == 0; })) {
    return "it returns zero for every input: the sum never reaches the result";
  }
  if (all_failures([](const Probe& p) { return std::isnan(p.value()); })) {
    return "it reads past an end of x or y, or scratch that it has not written: both hold NaN";
  }
  if (all_failures(std::mem_fn(&Probe::is_one_product))) {
    return "a race: threads overwrite each other's additions, and one product is left";
  }
  if (all_failures(std::mem_fn(&Probe::is_a_leading_sum))) {
    return "a dropped tail: the last elements are left out";
  }
  if (all([](const Probe& p) { return p.finding.failed() != is_power_of_two(p.finding.length); })) {
    return "it is right only for powers of two, as a tree that halves an odd count is";
  }
  return "terms are lost or counted twice: look for a race, a missing barrier, assumed warp "
         "lockstep or a wrong index";
}

std::string cause_of_crash(const Check& check, const Finding& failure) {
  if (failure.reason.rfind("the launch failed", 0) == 0) {
    return "the grid, the block or the shared memory is out of range at this length. If that is "
           "meant, declare min_length or max_length";
  }
  if (!check.cause.empty()) return check.cause;
  return failure.status == CheckStatus::timeout
             ? "a loop that never ends, or a barrier that not every thread reaches"
             : "a read or a write outside its buffers";
}

}  // namespace

std::string likely_cause(Examiner& examiner, const Variant& variant, const Check& check,
                         const Finding& failure) {
  if (!failure.cause.empty()) return failure.cause;
  if (failure.status != CheckStatus::wrong) return cause_of_crash(check, failure);
  if (failure.reason.find("past the end of the result") != std::string::npos) {
    return "it writes more than the one result, such as a sum for each block: ask for scratch";
  }
  if (check.expected || failure.seconds > kSlowSeconds) return check.cause;

  bool always_fails = true;
  bool steady = true;
  bool passes_when_clean = true;
  for (int i = 0; i < kRepeats; ++i) {
    const Finding again = examiner.attempt(variant, check, failure.length);
    always_fails = always_fails && again.failed();
    steady = steady && identical(again.value, failure.value);
    passes_when_clean =
        passes_when_clean && !examiner.attempt(variant, check, failure.length, true).failed();
  }
  if (always_fails && passes_when_clean) {
    return "the result is never cleared: it is right only when it starts at zero";
  }

  if (check.test == Test::structure && check.cause.empty() && !(always_fails && steady)) {
    return std::string("the answer changes from run to run: a race, such as a missing barrier") +
           (variant.device == DeviceKind::gpu ? ", assumed warp lockstep or work on another stream"
                                              : "");
  }
  if (!check.cause.empty()) return check.cause;

  const Problem problem = check.problem(failure.length);
  if (problem.op != Op::dot) return "positions count from 1, and the first of a tie wins";
  if (parts_of(problem.type) == 2) return "terms are lost, or the parts of a product are mixed up";
  // No sum of small integers is this large, but the garbage in the result is.
  if (std::fabs(failure.value.at(0)) > 1e15) return "the result is never written";
  return cause_from_probes(probe_lengths(examiner, variant, check, failure.length));
}

}  // namespace dotbench::bench
