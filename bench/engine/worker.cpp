#include "engine/worker.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

#include "devices/cpu_device.hpp"
#include "devices/gpu_turn.hpp"
#include "engine/google_benchmark.hpp"
#include "engine/job_runner.hpp"
#include "support/shared_memory.hpp"
#include "variants/ours/copy.hpp"
#include "variants/table.hpp"

namespace dotbench::bench {
namespace {

class Worker {
 public:
  Worker(const WorkerCode& code, const Start& start)
      : code_(code),
        start_(start),
        deadline_(std::static_pointer_cast<Deadline>(attach_shared(start.deadline_id))),
        runner_(
            [this](DeviceKind kind) {
              return kind == DeviceKind::gpu ? open_gpu_in_turn(start_.gpu) : open_cpu();
            },
            start.limits, *deadline_, start.references) {}

  Reply answer(const Request& request) {
    Reply reply;
    try {
      std::visit([&](const auto& part) { serve(part, reply); }, request);
    } catch (const UsageError& error) {
      reply.usage_error = error.what();
    } catch (const NoUsableGpu& error) {
      reply.no_usable_gpu = error.what();
    } catch (const LaunchFailed& error) {
      reply.outcome = {{Kind::launch_failed, error.what()}};
    } catch (const std::exception& error) {
      reply.outcome = {{Kind::crashed, error.what()}};
    } catch (...) {
      reply.outcome = {{Kind::crashed, "threw something that is not a std::exception"}};
    }
    std::fflush(nullptr);
    return reply;
  }

 private:
  static void serve(const Start& /*again*/, Reply& /*reply*/) {}

  const LoadedFile& load_file() {
    if (loaded_) return *loaded_;
    deadline_->allow(start_.file.is_python ? start_.limits.first_call_seconds()
                                           : start_.limits.timeout_seconds);
    return loaded_.emplace(code_.load_file(start_.file, *deadline_));
  }

  void serve(const DeclareKernels& /*request*/, Reply& reply) {
    const LoadedFile& loaded = load_file();
    reply.kernels = declarations_of(start_.file, loaded);
    reply.names = loaded.imports;
  }

  void serve(const DescribeGpu& /*request*/, Reply& reply) {
    reply.gpu = runner_.device(DeviceKind::gpu).describe();
    if (code_.cublas_version) reply.gpu["cublas"] = code_.cublas_version();
  }

  static void serve(const DescribeHost& request, Reply& reply) {
    reply.host = describe_host(request.context);
  }

  static void serve(const FilterNames& request, Reply& reply) {
    reply.names = filter_names(request.filter, request.names);
  }

  void serve(const JobRequest& request, Reply& reply) {
    if (request.problem) problem_ = std::make_shared<const Problem>(*request.problem);
    if (table_.empty()) {
      table_ = start_.file.library.empty() ? code_.built_in_variants()
                                           : variants_of(start_.file, load_file());
      if (start_.file.is_python)
        table_.insert(table_.end(), {copy_variant(DeviceKind::gpu), copy_variant(DeviceKind::cpu)});
    }
    reply.outcome = runner_.run({&find_variant(table_, request.variant), problem_, request.options,
                                 request.call_seconds, request.test});
    reply.learned = runner_.take_learned();
  }

  const WorkerCode& code_;
  const Start& start_;
  std::shared_ptr<Deadline> deadline_;
  JobRunner runner_;
  std::optional<LoadedFile> loaded_;
  std::vector<Variant> table_;
  std::shared_ptr<const Problem> problem_;
};

}  // namespace

void serve_requests(const WorkerCode& code) {
  const rlimit no_core_file = {0, 0};
  if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || prctl(PR_SET_NAME, "dotbench") != 0 ||
      setrlimit(RLIMIT_CORE, &no_core_file) != 0 ||
      fcntl(kWorkerSocket, F_SETFD, FD_CLOEXEC) != 0) {
    _exit(kUnusable);
  }
  const std::optional<Request> first = receive_message<Request>(kWorkerSocket);
  if (!first) _exit(kUnusable);
  Worker worker(code, std::get<Start>(*first));
  while (const std::optional<Request> request = receive_message<Request>(kWorkerSocket)) {
    send_message(kWorkerSocket, worker.answer(*request));
  }
  _exit(kAllWell);  // A user's destructors could hang or crash, and nothing needs ours.
}

}  // namespace dotbench::bench
