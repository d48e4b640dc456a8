#include "engine/job_runner.hpp"

#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "engine/case_runner.hpp"
#include "support/host_limits.hpp"
#include "variants/user/kernels.hpp"

namespace dotbench::bench {
namespace {

// Asking how much memory is free takes longer than a job that needs less than this.
constexpr std::size_t kSmallBytes = 16 << 20;

}  // namespace

JobRunner::JobRunner(OpenDevice open_device, const Limits& limits, Deadline& deadline,
                     KnownReferences references)
    : open_device_(std::move(open_device)),
      limits_(limits),
      deadline_(deadline),
      known_(std::move(references)) {}

Device& JobRunner::device(DeviceKind kind) {
  std::unique_ptr<Device>& device = devices_[kind];
  if (!device) device = open_device_(kind);
  return *device;
}

KnownReferences JobRunner::take_learned() {
  known_.insert(learned_.begin(), learned_.end());
  return std::exchange(learned_, {});
}

void JobRunner::place(const Job& job) {
  const DeviceKind kind = job.variant->device;
  const bool takes_memory = !job.options.in_place && !is_only_reserved(kind, job.options);
  const std::size_t needed = takes_memory ? bytes_needed(job) : 0;
  deadline_.allow(HUGE_VAL);
  if (placed_for_.problem != job.problem || placed_for_.variant->device != kind ||
      placed_for_.options.result_on != job.options.result_on ||
      placed_for_.options.timing != job.options.timing) {
    placed_.reset();
    placed_for_ = job;
    free_bytes_ = needed > kSmallBytes ? device(kind).free_bytes() : SIZE_MAX;
  }
  if (needed > free_bytes_) {
    throw OutOfMemory(fmt::format("needs {}, and the {} has {} free", format_bytes(needed),
                                  kind == DeviceKind::gpu ? "GPU" : "host",
                                  format_bytes(free_bytes_)));
  }
  if (placed_) {
    if (std::exchange(placed_for_.variant, job.variant) != job.variant) placed_->restart_garbage();
    return;
  }
  const std::size_t judging = judging_bytes(*job.problem);
  if (judging > kSmallBytes && judging > free_host_bytes()) {
    throw OutOfMemory("the host lacks the " + format_bytes(judging) +
                      " that judging this result takes");
  }
  placed_.emplace(device(kind), *job.problem, job.options);
}

// Many times over, so that a race is not taken for it.
bool JobRunner::fails_what_it_first_passed(const Variant* variant) {
  constexpr int kReplays = 8;
  if (first_passed_.count(variant) == 0) return false;
  const Job replay = first_passed_.at(variant).with(StructureTest{0, 1});
  for (int i = 0; i < kReplays; ++i) {
    if (!run(replay).verdict.has_wrong_value()) return false;
  }
  return true;
}

// After a call that was cut short. False if the device is of no more use.
bool JobRunner::recover() {
  if (!placed_) return true;
  placed_->forget();
  try {
    placed_->device().synchronize();
  } catch (const std::runtime_error&) {
    return false;
  }
  return true;
}

// A user's kernel is followed to its stream after its first test, and after any failure that a
// default stream could explain. If the stream was another, the fault may be ours, so it tries
// again.
Outcome JobRunner::run_placed(const Job& job) {
  const auto runner = [&] {
    return CaseRunner(job, *placed_, limits_, deadline_, [this](const Problem& problem) {
      return reference_of(problem, known_, learned_);
    });
  };
  auto* streams = dynamic_cast<StreamChoice*>(&placed_->device());
  if (streams == nullptr || !job.variant->is_users()) return runner().run();

  const bool followed = streams_.count(job.variant) > 0;
  const Stream expected = followed ? streams_[job.variant] : Stream::given;
  if (streams->working_on() != expected) streams->work_on(expected);
  Outcome outcome = runner().run();
  const Verdict& verdict = outcome.verdict;
  const bool out_of_order = verdict.kind == Kind::starts_early ||
                            verdict.kind == Kind::unfinished ||
                            verdict.kind == Kind::wrong_when_timed;
  const bool first_test = !followed && outcome.calls > 0 && outcome.measurements.empty() &&
                          (verdict.passed() || verdict.has_wrong_value());
  if (out_of_order || first_test) {
    runner().follow_kernel(*streams);
    streams_[job.variant] = streams->working_on();
    if (verdict.failed() && streams->working_on() != expected) outcome = runner().run();
  }
  outcome.ignores_stream = streams->working_on() != Stream::given;
  return outcome;
}

Outcome JobRunner::run(const Job& job) {
  deadline_.allow(limits_.timeout_seconds);  // A user's function says how much scratch it needs.
  if (const std::optional<Verdict> verdict = rule_out(job, limits_)) return {*verdict};
  try {
    place(job);
    Outcome outcome = run_placed(job);
    if (std::holds_alternative<StructureTest>(job.test) && outcome.calls > 0 &&
        outcome.verdict.passed()) {
      first_passed_.emplace(job.variant, job);
    }
    if (std::holds_alternative<FindShortcut>(job.test) && placed_ &&
        placed_->passed_by.count(job.variant) == 0 && fails_what_it_first_passed(job.variant)) {
      outcome.verdict = {Kind::first_calls_only};
    }
    return outcome;
  } catch (const OutOfMemory& error) {
    return {{Kind::left_out, error.what()}};
  } catch (const Unsupported& error) {
    return {{Kind::refused, error.what()}};
  } catch (const BadResult& error) {
    return {{recover() ? Kind::bad_result : Kind::crashed, error.what()}};
  } catch (const KernelRaised& error) {
    return {{recover() ? Kind::raised : Kind::crashed, error.what()}};
  }
}

}  // namespace dotbench::bench
