// Runs the jobs of every command, in worker processes that may crash or hang. This process, the
// supervisor, never starts CUDA or loads a user's code.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "devices/gpu_monitor.hpp"
#include "engine/protocol.hpp"
#include "variants/table.hpp"

namespace dotbench::bench {

class WorkerProcess;

// Every member throws UsageError.
class Engine {
 public:
  // Compiles the user's kernels, and has workers read what they declare.
  Engine(const Selection& selection, double timeout_seconds);
  ~Engine();
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;

  const std::vector<Variant>& table() const { return table_; }
  const Words& source_files() const { return source_files_; }  // Of the user's kernels.

  // The rule for a missing GPU. If the user asked for it, by --device, --variant or --kernel, that
  // is an error. If not, its variants are left out, and gpu_unavailable() says why.
  Variants usable(const Variants& chosen);
  const std::string& gpu_unavailable() const { return gpu_unavailable_; }

  // In a checkout, compiles the kernels that these lack. run() does that for one job at a time.
  void build_for(const std::vector<Job>& jobs);
  // A crash or a hang is an outcome like any other, and the next job gets a new worker.
  Outcome run(const Job& job);
  void end_worker();
  // Later workers are started by this command, such as a profiler's. An empty one undoes that.
  void start_workers_under(Words launcher);

  // What is known of the GPU so far, for a result file's context.
  GpuState gpu_state() const;
  // These two ask Google Benchmark: for its context as a JSON document, and to apply its filter.
  std::string describe_host(const std::map<std::string, std::string>& context);
  Words filter_names(const std::string& filter, const Words& names);

 private:
  void add_pytorch(std::vector<Variant>& users);
  void use_worker_of(const Variant& variant);
  Reply ask(const Request& request);
  Reply require(const Variant& variant, const Request& request, const std::string& failure);

  const Selection& selection_;
  Limits limits_;
  std::vector<Variant> table_;
  Words source_files_;
  Words launcher_;
  Description gpu_;
  std::string gpu_unavailable_;
  GpuMonitor monitor_;
  KnownReferences references_;
  std::unique_ptr<WorkerProcess> worker_;
  std::string worker_owner_;
  std::shared_ptr<const Problem> workers_problem_;
  bool has_built_ = false;
};

// The built-in variants share a worker, and each of the user's has its own, so that it cannot harm
// another. Only one worker lives at a time, so jobs are best run in these groups.
std::vector<Variants> by_worker(const Variants& variants);

// The main function of a worker.
[[noreturn]] void serve_requests();

}  // namespace dotbench::bench
