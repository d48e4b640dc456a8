// Work that may crash or hang, done in a process of its own.
//
// A worker is a fork of the caller, so it sees all that the caller knew at that moment, including
// what earlier workers finished. The caller must not have started CUDA.
#pragma once

#include <cstddef>
#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>

namespace dotbench::bench {

// The worker's end of the line.
class Channel {
 public:
  explicit Channel(int descriptor) : descriptor_(descriptor) {}

  void send(std::string_view message) const;

  // From now on a crash or an exception is this item's, and so is taking longer than `seconds`
  // before the next begin() or end().
  void begin(std::size_t item, double seconds) const;
  void end() const;

 private:
  int descriptor_;
};

struct Failure {
  std::size_t item = 0;
  bool timed_out = false;
  std::string reason;
};

struct Job {
  // In the worker: does whatever is still to do.
  std::function<void(const Channel&)> work;
  // In the supervisor: each message, in order.
  std::function<void(const std::string&)> receive;
  // In the supervisor. It must see to it that the next worker passes over this item.
  std::function<void(const Failure&)> failed;
  // In the supervisor, optional: a few times a second.
  std::function<void()> tick;
};

// SIGINT, SIGTERM or SIGHUP. If it reaches main(), the program ends by that signal.
struct Interrupted : std::runtime_error {
  explicit Interrupted(int number) : std::runtime_error("interrupted"), signal(number) {}
  int signal;
};

// While one exists, those signals wait for supervise() to throw them, and cannot cut a save short.
class StopSignalsHeld {
 public:
  StopSignalsHeld();
  ~StopSignalsHeld();
  StopSignalsHeld(const StopSignalsHeld&) = delete;
  StopSignalsHeld& operator=(const StopSignalsHeld&) = delete;
};

// Starts workers, one after another, until `work` returns in one. No worker outlives this call or
// this process. A worker's UsageError or NoUsableGpu is thrown again here, and a failure outside
// any item as a runtime_error.
void supervise(const Job& job);

// The most resident memory that this process or any finished worker has held.
std::size_t peak_host_bytes();

}  // namespace dotbench::bench
