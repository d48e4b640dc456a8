// Plain f32 dots on the host, right and wrong, for testing what judges and times them.
#pragma once

#include <cmath>
#include <functional>
#include <string>
#include <utility>

#include "devices/cpu_device.hpp"
#include "engine/job_runner.hpp"

namespace dotbench::bench::fakes {

using Floats = detail::Vector<float>;
using Body = std::function<void(Floats x, Floats y, float* result)>;

inline Problem dot_problem(Index n, Index stride = 1, Data data = Data::uniform,
                           Type type = Type::f32) {
  return {Op::dot, type, generated_vector(n, stride), generated_vector(n, stride), {}, {data}};
}

inline float sum_of(Floats x, Floats y, Index begin, Index end) {
  float sum = 0;
  for (Index i = begin; i < end; ++i) sum += x.first[i * x.stride] * y.first[i * y.stride];
  return sum;
}

inline void honest(Floats x, Floats y, float* result) { *result = sum_of(x, y, 0, x.size); }

inline Kernel kernel_of(const Call& call, const Body& body, ErrorModel model = {}) {
  return {[call, body](void* result) {
            body(detail::as_vector(call.x.view<float>()), detail::as_vector(call.y.view<float>()),
                 static_cast<float*>(result));
          },
          model};
}

inline Variant variant_of(std::string name, const Body& body = honest, ErrorModel model = {}) {
  Variant variant;
  variant.name = std::move(name);
  variant.ops = all_ops();
  variant.device = DeviceKind::cpu;
  variant.prepare = [body, model](const Call& call, Device&) {
    return kernel_of(call, body, model);
  };
  return variant;
}

// Runs jobs as a worker does, but in this process.
class LocalEngine {
 public:
  explicit LocalEngine(JobRunner::OpenDevice open = [](DeviceKind) { return open_cpu(); })
      : runner_(std::move(open), {}, deadline_) {}

  Outcome run(const Job& job) { return runner_.run(job); }
  RunJob run_job() {
    return [this](const Job& job) { return run(job); };
  }

 private:
  Deadline deadline_{};
  JobRunner runner_;
};

inline Verdict verdict_of(const Variant& variant, const Problem& problem, const Test& test) {
  return LocalEngine()
      .run({&variant, std::make_shared<const Problem>(problem), {}, 0, test})
      .verdict;
}

inline constexpr int kSamples = 10;

inline Timing timing(int round = 0) {
  Timing test{"row", Cache::hot, 1, kSamples};
  test.round = round;
  return test;
}

// As `run` judges it: the first failure, or its cause if one is found.
inline Verdict first_failure(const Variant& variant, const Problem& problem = dot_problem(50'000)) {
  LocalEngine engine;
  const Job job{&variant, std::make_shared<const Problem>(problem)};
  for (const Test& test :
       std::vector<Test>{StructureTest{0, 1}, PrecisionTest{4}, RoundingTest{}, timing()}) {
    const Outcome outcome = engine.run(job.with(test));
    if (!outcome.verdict.passed())
      return find_shortcut(engine.run_job(), job, outcome).value_or(outcome.verdict);
  }
  return {};
}

template <class Real>
Real cut(Real value, int bits) {
  int exponent = 0;
  const Real fraction = std::frexp(value, &exponent);
  return std::ldexp(std::trunc(std::ldexp(fraction, bits)), exponent - bits);
}

}  // namespace dotbench::bench::fakes
