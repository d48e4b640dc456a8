#include "engine/case_runner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cfenv>
#include <cmath>
#include <set>
#include <utility>

#include "judge/large_results.hpp"
#include "model/names.hpp"
#include "support/measuring.hpp"

namespace dotbench::bench {
namespace {

// On a busy machine an honest call can take this many times as long as foreseen.
constexpr double kPatience = 20;
// A vendor's library may have to come from a slow disk before its first call.
constexpr double kLibraryLoadSeconds = 120;

// How much the results of several calls differ.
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

  void add_unseen(const std::string& its_digest) {
    ++calls_;
    digests_.insert(its_digest);
    has_unseen_ = true;
  }

  // In units of the last place of the exact result.
  Spread spread(Type type, const Values& exact) const {
    double ulps = has_unseen_ ? kNotMeasured : 0;
    for (std::size_t i = 0; i < least_.size() && digests_.size() > 1; ++i) {
      ulps = std::max(ulps,
                      (most_[i] - least_[i]) / ulp_of(exact[i], format_of(natural_scalar(type))));
    }
    return {calls_, static_cast<int>(digests_.size()), ulps};
  }

 private:
  int calls_ = 0;
  bool has_unseen_ = false;
  std::set<std::string> digests_;
  Values least_;
  Values most_;
};

}  // namespace

CaseRunner::CaseRunner(const Job& job, DeviceProblem& placed, const Limits& limits,
                       Deadline& deadline, FindReference find_reference)
    : job_(job),
      problem_(*job.problem),
      op_(judged(problem_.op)),
      placed_(placed),
      device_(placed.device()),
      limits_(limits),
      deadline_(deadline),
      find_reference_(std::move(find_reference)) {}

Outcome CaseRunner::run() {
  // Whatever the job, the call that compiles is judged, and is not timed.
  const bool needs_first_call = may_compile() && !std::holds_alternative<Forecast>(job_.test) &&
                                !std::holds_alternative<StructureTest>(job_.test) &&
                                !std::holds_alternative<FindShortcut>(job_.test);
  if (needs_first_call) outcome_.verdict = run(StructureTest{0, 1});
  if (outcome_.verdict.passed())
    outcome_.verdict = std::visit([this](const auto& test) { return run(test); }, job_.test);
  if (outcome_.verdict.failed()) placed_.forget();
  return std::move(outcome_);
}

// Python code may compile or tune itself for each new shape.
bool CaseRunner::may_compile() const {
  return job_.variant->file.is_python && placed_.passed_by.count(job_.variant) == 0;
}

void CaseRunner::expect_call(double seconds) const {
  const bool vendor = job_.variant->role == Role::baseline;
  deadline_.allow((may_compile() ? limits_.first_call_seconds() : limits_.timeout_seconds) +
                  kPatience * seconds + (vendor ? kLibraryLoadSeconds : 0));
}

Allowance CaseRunner::allowance_of(double seconds) const {
  return {seconds, extent_of(problem_).terms(), job_.variant->on_gpu()};
}

void CaseRunner::load(const Problem& values, const Edits& edits) {
  const ProfilerRange range("load");
  deadline_.allow(HUGE_VAL);
  placed_.load(values, edits);
}

const Reference& CaseRunner::load_with_reference(const Problem& values) {
  load(values);
  if (op_.large_results != nullptr)
    return placed_.reference.emplace(Reference{{}, {}, {}, kNotMeasured, kNotMeasured});
  return placed_.reference ? *placed_.reference
                           : placed_.reference.emplace(find_reference_(values));
}

Call CaseRunner::call_in(std::optional<LaunchShape> launch) const {
  Call call = placed_.call();
  call.launch = launch;
  return call;
}

void CaseRunner::prepare(const Call& call) {
  expect_call(job_.call_seconds);
  kernel_ = {};  // Its scratch is then free for the next.
  kernel_ = job_.variant->prepare(call, device_);
  // It may use another stream than the one that has set up its scratch.
  if (job_.variant->is_users()) device_.synchronize();
  by_host_clock_ = by_host_clock_ || kernel_.needs_host_clock;
}

void CaseRunner::settle() {
  device_.synchronize();
  if (!job_.variant->is_users()) return;
  device_.release_cache();
  std::fesetenv(FE_DFL_ENV);
}

void CaseRunner::collect() {
  if (kernel_.collect) kernel_.model.result = kernel_.collect();
}

std::optional<Kind> CaseRunner::find_damage(bool also_in_inputs) {
  if (kernel_.overran_scratch && kernel_.overran_scratch()) return Kind::outside_scratch;
  if (also_in_inputs && placed_.inputs_changed()) return Kind::changed_inputs;
  return std::nullopt;
}

Verdict CaseRunner::call_once(const Judge& judge, CallMode mode) {
  if (mode.watches_inputs) placed_.note_inputs();
  expect_call(job_.call_seconds);
  if (mode.late_inputs) placed_.rewrite_x_late();
  placed_.spoil_result(kernel_.model.result, mode.clears_result);
  if (!mode.late_inputs || kernel_.needs_host_clock) device_.synchronize();
  const Stopwatch clock;
  kernel_.run(placed_.result());
  settle();
  if (outcome_.calls++ == 0 || clock.seconds() < outcome_.cost.seconds) {
    outcome_.cost = {extent_of(problem_).terms(), clock.seconds()};
  }
  collect();
  const std::string path = kernel_.inspect ? kernel_.inspect() : "";
  deadline_.allow(HUGE_VAL);
  if (const std::optional<Kind> damage = find_damage(mode.watches_inputs)) return {*damage};
  std::optional<Values> value = placed_.read_result(kernel_.model.result);
  Verdict verdict = value ? judge(std::move(*value)) : Verdict{Kind::wrote_past_result};
  verdict.path = path;
  return verdict;
}

CaseRunner::Judge CaseRunner::judge_at(const void* result, Judge on_host,
                                       bool measures_errors) const {
  if (op_.large_results == nullptr) return on_host;
  return [this, result, measures_errors](const Values& /*first_entries*/) {
    const ResultOnDevice on_device{
        placed_.loaded(),
        placed_.edits(),
        placed_.call(),
        result,
        [&](Index first, Index count) {
          return placed_.entries(result, kernel_.model.result, first, count);
        },
        [this](const RowResult& rows) { return device_.find_worst_row(rows); }};
    return op_.large_results->judge_on_device(on_device, kernel_.model, measures_errors);
  };
}

// In buffers of its own, so that it can be judged.
Outcome CaseRunner::try_shorter_call(const Problem& part) {
  Problem alone = part;
  alone.x = generated_array(part.x.layout);
  if (operation(part.op).reads_y) alone.y = generated_array(part.y.layout);
  Job job = job_.with(StructureTest{0, 1});
  job.problem = std::make_shared<const Problem>(alone);
  DeviceProblem placed(device_, alone, job.options);
  return CaseRunner(job, placed, limits_, deadline_, find_reference_).run();
}

Verdict CaseRunner::run(const Forecast& test) {
  const ProfilerRange range("probe");
  const Index terms = extent_of(problem_).terms();
  Verdict first_call;
  const auto probe = [&](Index most_terms, double expected_seconds) -> CallCost {
    const Problem part = shortened(problem_, most_terms);
    Call call = call_in(job_.options.launch);
    call.x.layout = part.x.layout;
    call.y.layout = part.y.layout;
    call.op = part.op;
    set_axes(part.axis, call);
    // A variant that takes no shorter call has to be trusted with the whole one.
    if (refusal_of(*job_.variant, call)) return {terms, 0};
    if (job_.variant->file.is_python) {
      const Outcome tried = try_shorter_call(part);
      // No later test would see this fault, if the kernel tunes itself only once.
      if (tried.verdict.kind == Kind::wrong_on_first_call) first_call = tried.verdict;
      return tried.cost;
    }
    load(problem_);
    prepare(call);
    expect_call(3 * expected_seconds);
    const auto run = [this] {
      kernel_.run(placed_.result());
      if (job_.variant->is_users()) device_.synchronize();  // Its stream is not yet known.
    };
    run();
    settle();
    // The better of two, so that one interruption does not cost the variant its rows.
    const double first = device_.time(run, call, Cache::hot);
    const double best = std::min(first, device_.time(run, call, Cache::hot));
    settle();
    if (job_.variant->is_users()) placed_.forget();  // Nothing has watched its inputs yet.
    return {extent_of(part).terms(), best * 1e-6};
  };
  outcome_.cost = forecast(terms, test.budget_seconds, test.known, probe);
  if (first_call.failed()) return first_call;
  const double seconds = outcome_.cost.seconds_for(terms);
  if (seconds <= test.budget_seconds) return {};
  return {Kind::over_budget, fmt::format("a call would take about {:.2g} s, and --budget is {:g} s",
                                         seconds, test.budget_seconds)};
}

Verdict CaseRunner::call_with(const Problem& values, const Edits& edits, const Judge& judge) {
  load(values, edits);
  return call_once(judge);
}

Verdict CaseRunner::by_fitting_model(const std::function<Verdict(const ErrorModel&)>& test) {
  Verdict verdict = test(kernel_.model);
  if (!verdict.has_wrong_value()) return verdict;
  const auto call = [&](const Problem& values, const Edits& edits) {
    return call_with(values, edits).value;
  };
  const auto coarser = op_.coarser_model(problem_, kernel_.model, verdict, call);
  return coarser ? test(*coarser) : verdict;
}

Verdict CaseRunner::run(const PrecisionTest& test) {
  const ProfilerRange range("precision");
  prepare(call_in(job_.options.launch));
  Verdict damage;
  const auto call = [&](const Problem& values, const Edits& edits) {
    Verdict called = call_with(values, edits);
    if (called.passed()) return called.value;
    damage = called;
    return Values(result_entries(problem_), kNotMeasured);
  };
  const Verdict verdict = by_fitting_model([&](const ErrorModel& model) {
    return op_.test_precision(problem_, model, test.probes, call);
  });
  return damage.failed() ? damage : verdict;
}

Verdict CaseRunner::run(const PlainCall& /*test*/) {
  load(problem_);
  prepare(call_in(job_.options.launch));
  return call_once([this](const Values&) {
    return unjudged(
        placed_.entries(placed_.result(), kernel_.model.result, 0, result_entries(problem_)));
  });
}

Verdict CaseRunner::run(const RoundingTest& test) {
  const Reference& ours = load_with_reference(problem_);
  std::optional<Reference> given;
  if (test.expected) given.emplace(ours).exact = *test.expected;
  const Reference& reference = given ? *given : ours;
  const ProfilerRange range("rounding");
  prepare(call_in(job_.options.launch));
  if (reference.saw_nan && !kernel_.model.passes_over_nan) {
    return {Kind::refused, "its answer is undefined when x holds NaN"};
  }
  if (test.skips_known_limits && is_out_of_range(ours, kernel_.model)) {
    return {Kind::left_out, "it makes no claim for infinities and the ends of the range"};
  }
  outcome_.granted_threads = kernel_.granted_threads;
  outcome_.condition = reference.condition;
  outcome_.reference_rel_error = reference.kahan_rel_error;

  const auto judge = [&](Values value) {
    return judge_value(problem_, reference, kernel_.model, std::move(value));
  };
  Verdict verdict;
  Tally tally;
  const bool reshapes = !test.launches.empty();
  const int calls = reshapes ? static_cast<int>(test.launches.size()) : test.calls;
  for (int i = 0; i < calls; ++i) {
    if (reshapes && refusal_of(*job_.variant, call_in(test.launches[i]))) continue;
    if (reshapes) prepare(call_in(test.launches[i]));
    if (i == calls - 1 && !test.profiled_as.empty()) {
      kernel_.run = [run = kernel_.run, name = test.profiled_as](void* result) {
        const ProfilerRange profiled(kProfiledRange);
        const ProfilerRange named(name);
        run(result);
      };
    }
    verdict = call_once(judge_at(placed_.result(), judge, true), {i == 0, false, false});
    if (verdict.failed()) {
      if (reshapes) verdict.evidence.insert(0, "with --launch " + name_of(test.launches[i]) + ", ");
      if (!reshapes && i > 0)
        verdict.evidence.insert(0, fmt::format("in run {} of {}, ", i + 1, calls));
      return verdict;
    }
    if (op_.large_results != nullptr) {
      const std::size_t bytes = result_entries(problem_) * size_of(kernel_.model.result);
      outcome_.digest = fmt::format("{:016x}", device_.checksum(placed_.result(), bytes));
      tally.add_unseen(outcome_.digest);
    } else if (calls > 1) {
      tally.add(verdict.value);
    }
  }
  outcome_.spread = tally.spread(problem_.type, reference.exact);
  if (!reshapes && job_.variant->repeats_in(problem_.op) && outcome_.spread.distinct > 1) {
    verdict.kind = Kind::bits_vary;
    verdict.evidence = fmt::format("{} runs gave {} results", calls, outcome_.spread.distinct);
  }
  if (test.abridges && verdict.passed() && outcome_.digest.empty()) {
    outcome_.digest = digest(verdict.value);
    Values whole = std::exchange(verdict.value, first_entries(verdict.value));
    recycle_if_long(whole);
  }
  return verdict;
}

}  // namespace dotbench::bench
