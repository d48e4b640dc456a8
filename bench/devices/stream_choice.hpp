// A user's kernel is handed a stream, but may launch on a default one. The GPU then does its own
// work there too, so that the kernel is ordered and timed as any other is.
#pragma once

#include <cstdint>

namespace dotbench::bench {

enum class Stream : std::uint8_t {
  given,       // The one that kernels are handed. It waits for no other.
  legacy,      // The usual default stream. It and every blocking stream wait for each other.
  per_thread,  // The default stream under nvcc's --default-stream per-thread.
  blocking,    // No kernel knows this one, so only the legacy stream is ordered with it.
};

// What a Device with several streams also is.
class StreamChoice {
 public:
  virtual ~StreamChoice() = default;

  // Waits for all earlier work. From then on this is the Device's stream.
  virtual void work_on(Stream stream) = 0;
  virtual Stream working_on() const = 0;
  virtual void* given_stream() const = 0;
};

}  // namespace dotbench::bench
