// The one protocol between the supervisor and a worker: a request, and then its reply.
#pragma once

#include <atomic>

#include "engine/job.hpp"
#include "support/text.hpp"

namespace dotbench::bench {

inline constexpr const char* kWorkerFlag = "--worker";
inline constexpr int kWorkerSocket = 3;

// In shared memory, so that a worker can renew it before every call at no cost.
struct Deadline {
  std::atomic<std::uint64_t> step;
  std::atomic<double> seconds;  // For this step.

  void allow(double more) {
    seconds = more;
    ++step;
  }
};

// A worker's first request.
struct Start {
  int deadline_id = 0;
  Limits limits;
  std::string gpu;
  UserFile file;  // It runs that file's kernels, or else the built-in variants.
  KnownReferences references;
};

struct DeclareKernels {};
struct DescribeGpu {};
struct DescribeHost {
  std::map<std::string, std::string> context;
};
struct FilterNames {
  std::string filter;
  Words names;
};

struct JobRequest {
  std::string variant;
  std::optional<Problem> problem;  // Nothing if it is the last job's.
  CallOptions options;
  double call_seconds = 0;
  Test test;
};

using Request =
    std::variant<Start, DeclareKernels, DescribeGpu, DescribeHost, FilterNames, JobRequest>;

// Each request fills its own part.
struct Reply {
  Outcome outcome;  // Crashed or timed out, whatever the request, if the worker did.
  KnownReferences learned = {};
  std::vector<KernelDeclaration> kernels = {};
  Description gpu = {};
  std::string host = {};
  Words names = {};
  // The message of an exception that is the supervisor's to throw.
  std::string usage_error = {};
  std::string no_usable_gpu = {};
};

// CBOR, after its length. Stored operands must be in shared memory. A line that has ended, or that
// carries something else, gives false or nothing.
template <class Message>
bool send_message(int socket, const Message& message);
template <class Message>
std::optional<Message> receive_message(int socket);

}  // namespace dotbench::bench
