#include "check/examiner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <utility>

#include "cases/names.hpp"
#include "cases/operation.hpp"
#include "devices/host_limits.hpp"
#include "judge/judge.hpp"
#include "variants/table.hpp"

namespace dotbench::bench {
namespace {

using Clock = std::chrono::steady_clock;

constexpr double kPreparationSeconds = 3600;  // Our own work: inputs and references.
constexpr double kSecondsPerTerm = 2e-6;      // Some ten times one GPU thread's, called twice.
constexpr double kBusyMicroseconds = 1000;
constexpr std::size_t kLargeBytes = 256 << 20;

Finding skipped(std::string reason, bool incomplete = false) {
  Finding finding;
  finding.status = CheckStatus::skipped;
  finding.reason = std::move(reason);
  finding.incomplete = incomplete;
  return finding;
}

bool holds_nan(const Problem& problem) {
  const ElementReader x(problem, Side::x);
  for (Index i = 0; problem.x.data && i < problem.x.layout.size(); ++i) {
    if (std::isnan(x[i].re) || std::isnan(x[i].im)) return true;
  }
  return false;
}

bool same_numbers(const Values& a, const Values& b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(),
                    [](double p, double q) { return p == q || identical(p, q); });
}

}  // namespace

// One variant on one staged problem.
class Examiner::Trial {
 public:
  Trial(Examiner& examiner, Staged& staged, const Variant& variant, bool clean_result)
      : examiner_(examiner), staged_(staged), variant_(variant), clean_result_(clean_result) {
    Call call = staged.stage.call();
    if (!variant.takes_launch) call.launch.reset();
    watch_kernel();
    bare_ = variant.prepare(call, examiner.device_);
    kernel_ = {[this] { run_alone(); }, bare_.promise, bare_.inspect};
  }

  Finding run() {
    const Problem& problem = staged_.problem;
    if (!bare_.promise.passes_over_nan && operation(problem.op).gives_index() &&
        holds_nan(problem)) {
      return skipped("its answer is undefined where there is NaN");
    }
    if (is_out_of_its_range()) {
      return skipped("it is known to go wrong on infinities and at the ends of the range", true);
    }
    const Verdict verdict = judge();
    finding_.status = verdict.passed ? CheckStatus::pass : CheckStatus::wrong;
    finding_.reason = verdict.reason;
    finding_.path = verdict.path;
    finding_.value = verdict.value;
    finding_.expected = verdict.exact;
    return finding_;
  }

 private:
  Verdict judge() {
    const Test test = staged_.check->test;
    if (test == Test::rounding) return rounding();
    if (test == Test::repeats) return repeats();
    Verdict verdict = structure();
    if (test != Test::late_inputs || !verdict.passed) return verdict;
    // Only now, because a kernel's first launch waits for the whole device.
    kernel_.run = [this] { run_behind_inputs(); };
    return structure();
  }

  // A product that overflows leaves no bound to judge by, so it needs no such care.
  bool is_out_of_its_range() {
    const Promise& promise = bare_.promise;
    const bool limited = promise.least_magnitude > 0 || std::isfinite(promise.greatest_magnitude);
    if (!limited || staged_.check->test != Test::rounding) return false;
    if (!staged_.reference) staged_.reference = load(staged_.problem);
    const Reference& reference = *staged_.reference;
    for (std::size_t entry = 0; entry < reference.magnitude.size(); ++entry) {
      const long double magnitude =
          std::isinf(reference.exact[entry]) ? HUGE_VALL : reference.magnitude[entry];
      if (magnitude > promise.greatest_magnitude) return true;
      if (magnitude > 0 && magnitude < promise.least_magnitude) return true;
    }
    return false;
  }

  void watch_kernel() const {
    const auto terms = static_cast<double>(extent_of(staged_.problem).terms());
    examiner_.watch_(staged_.length, examiner_.options_.timeout_seconds + terms * kSecondsPerTerm);
  }

  std::shared_ptr<const Reference> load(const Problem& problem) {
    examiner_.watch_(staged_.length, kPreparationSeconds);
    staged_.reference = nullptr;
    staged_.stage.load(problem);
    return examiner_.references_.of(problem);
  }

  // Nothing else is in flight, so that a kernel on the wrong stream fails only the check for that.
  void run_alone() {
    Device& device = examiner_.device_;
    if (clean_result_) {
      const auto bytes = result_entries(staged_.problem) * size_of(bare_.promise.result);
      device.set_bytes(staged_.stage.call().result, 0, bytes);
    }
    device.synchronize();
    const Clock::time_point start = Clock::now();
    bare_.run();
    device.synchronize();
    const double seconds = std::chrono::duration<double>(Clock::now() - start).count();
    finding_.seconds = finding_.calls++ == 0 ? seconds : std::min(finding_.seconds, seconds);
  }

  // x, which is dense, holds NaN until the stream has been busy for a while.
  void run_behind_inputs() {
    Device& device = examiner_.device_;
    const Call& call = staged_.stage.call();
    void* x = const_cast<void*>(call.x.data);
    device.set_bytes(x, 0xff, call.x.layout.size() * size_of(call.type));
    device.synchronize();
    device.stay_busy(kBusyMicroseconds);
    device.fill(x, element_fill(integers_, Side::x));
    device.set_bytes(call.result, 0xff, size_of(bare_.promise.result));
    bare_.run();
    ++finding_.calls;
  }

  Verdict structure(int repeats = 1) {
    Index passes = covering_passes(staged_.problem, bare_.promise);
    // A 16-bit result would need thousands to cover every position, so it gets a sample.
    if (size_of(bare_.promise.result) == 2) {
      passes = std::min<Index>(passes, examiner_.options_.depth == Depth::thorough ? 64 : 2);
    }
    Verdict verdict;
    for (Index pass = 0; pass < passes && verdict.passed; ++pass) {
      integers_ = structure_problem(staged_.problem, bare_.promise, pass);
      const auto reference = load(integers_);
      for (int i = 0; i < (pass == 0 ? repeats : 1) && verdict.passed; ++i) {
        watch_kernel();
        verdict = judge_structure_pass(staged_.stage, kernel_, integers_, *reference);
      }
    }
    return verdict;
  }

  Verdict rounding() {
    const Problem& problem = staged_.problem;
    if (!staged_.reference) staged_.reference = load(problem);
    watch_kernel();
    const std::optional<Expected>& expected = staged_.check->expected;
    if (!expected) return judge_rounding(staged_.stage, kernel_, problem, *staged_.reference);

    // The file's answer judges, and not ours: that is how a file can test our exact sum.
    Reference reference = *staged_.reference;
    reference.exact = expected->value;
    Verdict verdict = judge_rounding(staged_.stage, kernel_, problem, reference);
    if (verdict.passed && expected->binds_all && !same_numbers(verdict.value, expected->value)) {
      verdict.passed = false;
      verdict.reason = "the case allows no rounding error";
    }
    if (!same_numbers(expected->value, staged_.reference->exact)) {
      finding_.cause = "the file's `expect` is not the exact answer, which dotbench finds to be " +
                       format_values(staged_.reference->exact, problem.op, problem.type);
    }
    return verdict;
  }

  Verdict repeats() {
    const Depth depth = examiner_.options_.depth;
    const int count = depth == Depth::thorough ? 50 : depth == Depth::usual ? 4 : 1;
    Verdict first = structure(count);
    if (first.passed) first = rounding();
    for (int i = 0; i < count && first.passed && variant_.repeatable; ++i) {
      Verdict again = rounding();
      if (again.passed && !identical(again.value, first.value)) {
        again.passed = false;
        again.exact = first.value;
        again.reason = "it claims the same bits on every run, and differs from its first answer";
      }
      if (!again.passed) return again;
    }
    return first;
  }

  Examiner& examiner_;
  Staged& staged_;
  const Variant& variant_;
  bool clean_result_;
  Kernel bare_;
  Kernel kernel_;  // What the judge calls.
  Problem integers_;
  Finding finding_;
};

Examiner::Examiner(Device& device, const ExamOptions& options, Watch watch)
    : device_(device), pool_(device), options_(options), watch_(std::move(watch)) {}

Examiner::Staged& Examiner::stage(const Check& check, Index length, Problem problem,
                                  ResultOn result_on) {
  if (staged_ && staged_->check == &check && staged_->length == length &&
      staged_->stage.call().result_on == result_on) {
    return *staged_;
  }
  staged_.reset();
  watch_(length, kPreparationSeconds);
  // The sanitizer sees a stray access only if it leaves the allocation.
  const bool exact_buffers = options_.depth == Depth::light;
  Device& device = exact_buffers ? device_ : pool_;
  const std::size_t bytes = footprint_bytes(problem);
  if (check.store) {
    const std::size_t copies = device_.kind() == DeviceKind::cpu ? 2 : 1;
    if (bytes > kLargeBytes && bytes > free_host_bytes() / copies) {
      throw OutOfMemory("the host has " + format_bytes(free_host_bytes()) + " free");
    }
    check.store(problem);
  }
  StageOptions options = options_.stage;
  options.result_on = result_on;
  options.fills_gaps = check.fills_gaps;
  if (exact_buffers) options.guard_bytes = 0;
  staged_ =
      std::make_unique<Staged>(Staged{&check, length, problem, Stage(device, problem, options)});
  return *staged_;
}

Finding Examiner::attempt(const Variant& variant, const Check& check, Index length,
                          bool clean_result) {
  if (check.test == Test::late_inputs && device_.kind() == DeviceKind::cpu) {
    return skipped("the CPU has no streams");
  }
  Problem problem;
  try {
    problem = check.problem(length);
    validate(problem);
  } catch (const UsageError& error) {
    return skipped(error.what());
  } catch (const LayoutError& error) {
    return skipped(error.what());
  }
  Call call = describe_call(problem, options_.stage);
  if (const Refusal refusal = refusal_of(variant, call)) {
    call.result_on = ResultOn::host;  // Some variants leave their result nowhere else.
    if (refusal_of(variant, call)) return skipped(*refusal);
  }

  const std::size_t bytes = footprint_bytes(problem);
  const auto lacks_memory = [&](const std::string& why) {
    return skipped(fmt::format("needs {}, and {}", format_bytes(bytes), why), true);
  };
  if (options_.max_memory && bytes > *options_.max_memory) {
    return lacks_memory("--max-memory allows " + format_bytes(*options_.max_memory));
  }
  try {
    Finding finding =
        Trial(*this, stage(check, length, problem, call.result_on), variant, clean_result).run();
    finding.length = length;
    if (finding.failed()) staged_.reset();  // It may have written over its inputs.
    return finding;
  } catch (const OutOfMemory& error) {
    staged_.reset();
    return lacks_memory(error.what());
  }
}

Finding Examiner::examine(const Variant& variant, const Check& check) {
  Finding summary = skipped("");
  Index calls = 0;
  std::string left_out;
  for (const Index length : check.lengths) {
    if (check.budgeted && summary.status == CheckStatus::pass) {
      const double predicted =
          summary.seconds * summary.calls * length / std::max<Index>(summary.length, 1);
      if (predicted > options_.budget_seconds) {
        left_out = fmt::format("n = {} would take about {:.2g} s, and --budget allows {:g} s",
                               length, predicted, options_.budget_seconds);
        break;
      }
    }
    Finding finding = attempt(variant, check, length);
    calls += finding.calls;
    if (finding.failed()) return finding;
    if (finding.incomplete) left_out = finding.reason;
    if (finding.status == CheckStatus::pass || summary.status == CheckStatus::skipped)
      summary = finding;
  }
  summary.calls = calls;
  summary.incomplete = !left_out.empty();
  if (summary.incomplete) summary.reason = left_out;
  return summary;
}

}  // namespace dotbench::bench
