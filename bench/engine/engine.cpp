#include "engine/engine.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <set>

#include "engine/worker.hpp"
#include "engine/worker_process.hpp"
#include "model/names.hpp"
#include "support/parts.hpp"
#include "support/shared_memory.hpp"
#include "variants/user/compiled.hpp"
#include "variants/user/compiler.hpp"

namespace dotbench::bench {
namespace {

constexpr const char* kWorkerFailed = "a worker process failed";

// Python takes seconds to start, so there the variants of one sweep share a worker.
std::string owner_of(const Variant& variant) {
  if (!variant.is_users()) return "";
  const bool shares = variant.file.is_python && !variant.swept_kernel.empty();
  return variant.file.library + "/" + (shares ? variant.swept_kernel : variant.name);
}

// Large operands are there already.
Problem in_shared_memory(Problem problem) {
  for (Array* array : {&problem.x, &problem.y}) {
    if (!array->data || shared_id(array->data)) continue;
    const std::size_t bytes = array->capacity * size_of(problem.type);
    const std::shared_ptr<void> memory = allocate_shared(bytes);
    std::memcpy(memory.get(), array->data.get(), bytes);
    array->data = memory;
  }
  return problem;
}

}  // namespace

Engine::Engine(const Selection& selection, double timeout_seconds)
    : selection_(selection), limits_{timeout_seconds, selection.max_memory} {
  const std::vector<CompiledFile> compiled = compile_user_kernels(selection.kernel_files);
  std::vector<Variant> users;
  for (std::size_t i = 0; i < compiled.size(); ++i) {
    Variant whole_file;
    const UserFile& file =
        whole_file.file = {selection.kernel_files[i], compiled[i].library, compiled[i].is_python};
    const Reply reply =
        require(whole_file, DeclareKernels{}, "--kernel " + file.source + " cannot be loaded");
    source_files_.insert(source_files_.end(), reply.names.begin(), reply.names.end());
    for (Variant& variant : declared_variants(file, reply.kernels))
      users.push_back(std::move(variant));
    source_files_.insert(source_files_.end(), compiled[i].sources.begin(),
                         compiled[i].sources.end());
  }
  if (selection.with_pytorch) add_pytorch(users);
  table_ = variant_table(std::move(users));
}

// On the devices of the user's kernels, if there are any.
void Engine::add_pytorch(std::vector<Variant>& users) {
  Variant whole_file;
  whole_file.file = {"PyTorch", "dotbench._peers", true};
  std::vector<Variant> peers;
  try {
    const Reply reply = require(whole_file, DeclareKernels{}, "Python could not load it");
    peers = declared_variants(whole_file.file, reply.kernels);
  } catch (const UsageError& error) {
    fmt::print(stderr, "dotbench: PyTorch's own function is left out: {}\n", error.what());
  }
  const std::vector<Variant> own = users;
  for (Variant& peer : peers) {
    const auto any = [&](auto holds) { return std::any_of(own.begin(), own.end(), holds); };
    if ((own.empty() || any([&](const Variant& v) { return v.device == peer.device; })) &&
        !any([&](const Variant& v) { return v.name == peer.name; })) {
      users.push_back(std::move(peer));
    }
  }
}

Engine::~Engine() = default;

void Engine::use_worker_of(const Variant& variant) {
  if (worker_ && (selection_.one_worker || worker_owner_ == owner_of(variant))) return;
  if (selection_.one_worker && !variant.is_users() && table_.back().is_users())
    return use_worker_of(table_.back());
  end_worker();
  // By its UUID, since Python is shown no other.
  const bool by_uuid = variant.file.is_python && !gpu_.empty() && !selection_.gpu.empty() &&
                       selection_.gpu.rfind("MIG-", 0) != 0;
  const std::string gpu = by_uuid ? std::get<std::string>(gpu_.at("uuid")) : selection_.gpu;
  worker_ =
      std::make_unique<WorkerProcess>(Start{0, limits_, gpu, variant.file, references_}, launcher_);
  worker_owner_ = owner_of(variant);
}

void Engine::end_worker() {
  monitor_.wait();
  worker_.reset();
  workers_problem_.reset();
}

void Engine::start_workers_under(Words launcher) {
  end_worker();
  launcher_ = std::move(launcher);
}

Reply Engine::ask(const Request& request) {
  Reply reply = worker_->ask(request);
  if (!reply.usage_error.empty()) throw UsageError(reply.usage_error);
  if (!reply.no_usable_gpu.empty()) throw NoUsableGpu(reply.no_usable_gpu);
  const Verdict& verdict = reply.outcome.verdict;
  if (verdict.status() >= Status::crashed && verdict.kind != Kind::raised) end_worker();
  return reply;
}

Reply Engine::require(const Variant& variant, const Request& request, const std::string& failure) {
  use_worker_of(variant);
  Reply reply = ask(request);
  if (reply.outcome.verdict.passed()) return reply;
  throw UsageError(fmt::format("{}: {}.", failure, reply.outcome.verdict.reason()));
}

Variants Engine::usable(const Variants& chosen) {
  const auto first = std::find_if(chosen.begin(), chosen.end(), std::mem_fn(&Variant::on_gpu));
  // A build without CUDA has no such variant to choose, and should still say so.
  const bool wants_all = selection_.variants.empty() && selection_.device != DeviceKind::cpu;
  if (first == chosen.end() && !(wants_all && gpu_variants().empty())) return chosen;
  try {
    const bool in_its_worker = first != chosen.end() && !(*first)->file.is_python;
    gpu_ = require(in_its_worker ? **first : Variant{}, DescribeGpu{}, kWorkerFailed).gpu;
    return chosen;
  } catch (const NoUsableGpu& error) {
    gpu_unavailable_ = error.what();
  }
  const auto refuse = [&](const std::string& asked) {
    throw UsageError(fmt::format("{} needs a usable GPU: {}.", asked, gpu_unavailable_));
  };
  if (selection_.device) refuse("--device");
  Variants left;
  for (const Variant* variant : chosen) {
    if (variant->on_gpu() && (variant->is_users_own() || !selection_.variants.empty()))
      refuse(variant->name);
    if (!variant->on_gpu()) left.push_back(variant);
  }
  return left;
}

void Engine::build_for(const std::vector<Job>& jobs) {
  std::set<std::string> missing;
  for (const Job& job : jobs) {
    if (!job.variant->uses_modules) continue;
    const std::string device = name_of(job.variant->device);
    const std::string part = fmt::format(
        "{}/{}/{}", device, name_of(describe_call(*job.problem).op), name_of(job.problem->type));
    // A command that comes back for more gets them all, since they compile side by side.
    if (!has_part(part)) missing.insert(has_built_ ? device : part);
  }
  if (missing.empty()) return;
  end_worker();
  if (!build_parts({missing.begin(), missing.end()})) {
    throw UsageError(
        fmt::format("this program lacks {}. Run `./run_bench.sh --setup-only`.", *missing.begin()));
  }
  has_built_ = true;
}

Outcome Engine::run(const Job& job) {
  if (const std::optional<Verdict> verdict = rule_out(job, limits_)) return {*verdict};
  build_for({job});
  use_worker_of(*job.variant);
  JobRequest request{job.variant->name, std::nullopt, job.options, job.call_seconds, job.test};
  if (workers_problem_ != job.problem) request.problem = in_shared_memory(*job.problem);
  workers_problem_ = job.problem;
  Reply reply = ask(request);
  // A user's kernel could have spoilt what was computed beside it.
  if (!job.variant->is_users()) references_.merge(reply.learned);
  if (job.variant->on_gpu() && !reply.outcome.measurements.empty()) {
    monitor_.look(std::get<std::string>(gpu_.at("uuid")));
  }
  return std::move(reply.outcome);
}

GpuState Engine::gpu_state() const {
  GpuState state = monitor_.state();
  state.facts.insert(gpu_.begin(), gpu_.end());
  state.facts.erase("uuid");  // It would identify the machine in a published file.
  return state;
}

std::string Engine::describe_host(const std::map<std::string, std::string>& context) {
  return require({}, DescribeHost{context}, kWorkerFailed).host;
}

Words Engine::filter_names(const std::string& filter, const Words& names) {
  return require({}, FilterNames{filter, names}, kWorkerFailed).names;
}

void serve_requests() {
  serve_requests({[](const UserFile& file, Deadline&) { return load_compiled_file(file); },
                  [] { return variant_table(); }, cublas_version});
}

std::vector<Variants> by_worker(const Variants& variants) {
  std::vector<Variants> groups;
  for (const Variant* variant : variants) {
    if (groups.empty() || owner_of(*groups.back()[0]) != owner_of(*variant)) groups.emplace_back();
    groups.back().push_back(variant);
  }
  return groups;
}

}  // namespace dotbench::bench
