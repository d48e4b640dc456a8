// Finds the stream that a user's kernel works on, by which stream it keeps in order with.
#include <algorithm>

#include "engine/case_runner.hpp"

namespace dotbench::bench {
namespace {

constexpr int kCallsOnBusyStream = 2;  // One for each kind of garbage in the result.
constexpr double kLongestLaunchSeconds = 0.05;

}  // namespace

// It must give behind a busy stream, and by the end of that stream, what it gives on an idle GPU.
// That need not be right: a kernel with a fault should have it named, and not a race with us.
bool CaseRunner::keeps_stream_order() {
  prepare(call_in(job_.options.launch));
  placed_.forget();
  load(structure_problem(problem_, kernel_.model, 0));
  const Verdict idle = call_once(unjudged);
  Call call = placed_.call();
  call.result_on = ResultOn::device;  // The host's clock would let the stream drain first.
  for (int i = 0; i < kCallsOnBusyStream; ++i) {
    expect_call(job_.call_seconds);
    placed_.rewrite_x_late(2e6 * std::min(outcome_.cost.seconds, kLongestLaunchSeconds));
    TimerGuard guard = placed_.set_up_timing({}, kernel_.model.result, 1);
    guard.before_copy = kernel_.collect;
    device_.time([this] { kernel_.run(placed_.result()); }, call, Cache::hot, guard);
    settle();
    const std::optional<Values> value = placed_.result_when_timer_stopped(kernel_.model.result);
    if (!value || !identical(*value, idle.value)) return false;
  }
  return true;
}

// The legacy stream itself is not tried, since it would also put in order a blocking stream that
// the kernel forgets to fork or join.
void CaseRunner::follow_kernel(StreamChoice& streams) {
  Stream found = streams.working_on();
  for (const Stream tried : {Stream::given, Stream::blocking, Stream::per_thread}) {
    if (by_host_clock_) break;  // Its framework has a stream of its own.
    streams.work_on(tried);
    if (!keeps_stream_order()) continue;
    found = tried == Stream::blocking ? Stream::legacy : tried;
    break;
  }
  streams.work_on(found);
  placed_.forget();
}

}  // namespace dotbench::bench
