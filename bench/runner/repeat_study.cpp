#include "runner/repeat_study.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "cases/names.hpp"
#include "cases/operation.hpp"
#include "variants/table.hpp"

namespace dotbench::bench {
namespace {

constexpr int kRepeats = 100;
// With few threads, because the cost of contended atomics grows with their square.
constexpr std::array<LaunchShape, 6> kLaunches = {
    {{8, 64}, {7, 128}, {16, 128}, {15, 256}, {64, 64}, {13, 512}}};

class Tally {
 public:
  void add(const Values& value) {
    if (calls_++ == 0) least_ = most_ = value;
    digests_.insert(digest(value));
    for (std::size_t i = 0; i < value.size(); ++i) {
      least_[i] = std::min(least_[i], value[i]);
      most_[i] = std::max(most_[i], value[i]);
    }
  }

  // In units of the last place of the exact result.
  Spread spread(const Problem& problem, const Values& exact) const {
    const FloatFormat format = format_of(natural_scalar(problem.type));
    double ulps = 0;
    for (std::size_t i = 0; i < least_.size() && digests_.size() > 1; ++i) {
      ulps = std::max(ulps, (most_[i] - least_[i]) / ulp_of(exact[i], format));
    }
    return {calls_, static_cast<int>(digests_.size()), ulps};
  }

 private:
  int calls_ = 0;
  std::set<std::string> digests_;
  Values least_;
  Values most_;
};

}  // namespace

void study_repeats(Stage& stage, const Variant& variant, const Kernel& kernel,
                   const Problem& problem, const Reference& reference, Judged& judged) {
  const double seconds = stage.device().time(kernel.run, stage.call(), Cache::hot, 1)[0] * 1e-6;
  const bool at_length = extent_of(problem).length == kLongStudyLength;
  if (seconds * kRepeats > (at_length ? kLongStudySeconds : kStudySeconds)) return;

  const auto passes = [&](const Kernel& tried, Tally& tally, const std::string& when) {
    Verdict verdict = judge_rounding(stage, tried, problem, reference);
    tally.add(verdict.value);
    if (verdict.passed) return true;
    verdict.reason = when + ", " + verdict.reason;
    judged.verdict = std::move(verdict);
    return false;
  };

  Tally repeats;
  for (int run = 1; run <= kRepeats; ++run) {
    if (!passes(kernel, repeats, fmt::format("in run {} of {}", run, kRepeats))) return;
  }
  judged.repeats = repeats.spread(problem, reference.exact);
  if (variant.repeatable && judged.repeats->distinct > 1) {
    judged.verdict.passed = false;
    judged.verdict.reason =
        fmt::format("promises the same bits on every run, but {} runs gave {} results", kRepeats,
                    judged.repeats->distinct);
    return;
  }
  if (!variant.takes_launch) return;

  Tally launches;
  for (const LaunchShape launch : kLaunches) {
    Call call = stage.call();
    call.launch = launch;
    if (refusal_of(variant, call)) continue;
    const Kernel reshaped = variant.prepare(call, stage.device());
    if (!passes(reshaped, launches, "with --launch " + name_of(launch))) return;
    judged.launches = launches.spread(problem, reference.exact);
  }
}

}  // namespace dotbench::bench
