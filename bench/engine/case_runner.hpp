// One job's variant, bound to its problem on a device: the tests that it must pass, and its timing.
#pragma once

#include "devices/stream_choice.hpp"
#include "engine/allowance.hpp"
#include "engine/device_problem.hpp"
#include "engine/google_benchmark.hpp"
#include "engine/protocol.hpp"
#include "judge/changes.hpp"
#include "judge/structure.hpp"

namespace dotbench::bench {

class CaseRunner {
 public:
  using FindReference = std::function<Reference(const Problem&)>;

  CaseRunner(const Job& job, DeviceProblem& placed, const Limits& limits, Deadline& deadline,
             FindReference find_reference);

  Outcome run();
  // Moves the device to the stream that a user's kernel really works on, if there is one.
  void follow_kernel(StreamChoice& streams);

 private:
  using Judge = std::function<Verdict(Values)>;

  // case_runner.cpp
  Verdict run(const Forecast& test);
  Verdict run(const PrecisionTest& test);
  // Tests by the kernel's model, and again by a coarser one if the operation allows it that.
  Verdict by_fitting_model(const std::function<Verdict(const ErrorModel&)>& test);
  Verdict run(const RoundingTest& test);
  Verdict run(const PlainCall& test);
  Outcome try_shorter_call(const Problem& part);
  bool may_compile() const;
  void expect_call(double seconds) const;
  Allowance allowance_of(double seconds) const;
  void load(const Problem& values, const Edits& edits = {});
  const Reference& load_with_reference(const Problem& values);
  Call call_in(std::optional<LaunchShape> launch) const;
  void prepare(const Call& call);
  // Waits for all that a call has started, and undoes what it may have left behind.
  void settle();
  void collect();
  std::optional<Kind> find_damage(bool also_in_inputs);
  struct CallMode {
    bool watches_inputs;
    bool clears_result;
    bool late_inputs;
  };
  static Verdict unjudged(Values value) { return {Kind::right, "", std::move(value)}; }
  // One call with nothing else in flight, and what `judge` says of its result.
  Verdict call_once(const Judge& judge, CallMode mode = {});
  // `on_host`, unless the operation judges its results where they lie.
  Judge judge_at(const void* result, Judge on_host, bool measures_errors = false) const;
  Verdict call_with(const Problem& values, const Edits& edits, const Judge& judge = unjudged);

  // timed_calls.cpp
  Verdict run(const Timing& test);
  // The calls of one sample. Without `run` there is one, which is timed alone.
  struct Batch {
    int calls = 1;
    std::function<void()> run = nullptr;
  };
  Batch make_batch();
  Verdict time_calls(const Timing& test, const ErrorModel& model);
  // Nothing if the GPU began before the host had queued it all.
  std::optional<Sample> time_sample(const Batch& batch, const Edits& edits, Cache cache);
  Verdict judge_timed_call(const Changes& changes, const Change& change, int slot = 0);
  int choose_sample_count(const Timing& test, bool slow,
                          const std::function<double()>& sample) const;

  // shortcuts.cpp
  Verdict run(const FindShortcut& test);
  struct Staleness {
    int right_after_reload = 0;
    int stale_afterwards = 0;
  };
  Staleness measure_staleness(Changes& changes);
  std::optional<Kind> find_stream_fault(Changes& changes);
  std::optional<Kind> find_dependence_on_history(bool has_passed);

  // structure_test.cpp
  Verdict run(const StructureTest& test);
  Verdict run_passes(const StructureTest& test, const ErrorModel& model);
  Verdict call_on_pass(const Judge& judge, const StructureTest& test, int calls,
                       bool watches_inputs);
  Verdict count_every_term(const ErrorModel& model, const Allowance& allowance);

  // streams.cpp
  bool keeps_stream_order();

  // order_probes.cpp
  Verdict run(const RevealOrder& test);

  const Job& job_;
  const Problem& problem_;
  const JudgedOperation& op_;
  DeviceProblem& placed_;
  Device& device_;
  const Limits& limits_;
  Deadline& deadline_;
  FindReference find_reference_;
  Kernel kernel_;
  bool by_host_clock_ = false;  // Where events were asked for, but cannot time the kernel.
  Outcome outcome_;
};

}  // namespace dotbench::bench
