// One job's variant, bound to its problem on a device: the tests that it must pass, and its timing.
#pragma once

#include "engine/device_problem.hpp"
#include "engine/protocol.hpp"

namespace dotbench::bench {

class CaseRunner {
 public:
  using FindReference = std::function<Reference(const Problem&)>;

  CaseRunner(const Job& job, DeviceProblem& placed, const Limits& limits, Deadline& deadline,
             FindReference find_reference);

  Outcome run();

 private:
  Verdict run(const Forecast& test);
  Verdict run(const StructureTest& test);
  Verdict run(const RoundingTest& test);
  Verdict run(const Timing& test);

  void expect_call(double seconds) const;
  void load(const Problem& values);
  const Reference& load_with_reference(const Problem& values);
  Call call_in(std::optional<LaunchShape> launch) const;
  void prepare(const Call& call);
  // One call with nothing else in flight, and what `judge` says of its result.
  Verdict call_once(const std::function<Verdict(Values)>& judge, bool clears_result = false,
                    bool late_inputs = false);
  double take_sample(Cache cache);
  bool is_slow() const;
  int choose_sample_count(const Timing& test);

  const Job& job_;
  const Problem& problem_;
  DeviceProblem& placed_;
  Device& device_;
  const Limits& limits_;
  Deadline& deadline_;
  FindReference find_reference_;
  Kernel kernel_;
  Outcome outcome_;
};

}  // namespace dotbench::bench
