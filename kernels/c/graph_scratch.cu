#include <algorithm>
#include <map>
#include <mutex>
#include <unordered_set>
#include <utility>

#include "dotbench/gpu/launch.cuh"
#include "graph_nodes.cuh"
#include "graph_scratch.cuh"

namespace dotbench::c {
namespace {

// A try is a trip to L2, so this is a few seconds.
constexpr int kMostLockTries = 1 << 23;
// Beyond this many, a new scratch costs less than the search for a free one.
constexpr std::size_t kMostNodesSearched = 4096;

// Without the lock, the work that follows would spoil the holder's sum. Only a trap can stop it.
__global__ void take_lock(unsigned* lock) {
  for (int tries = 0; tries < kMostLockTries; ++tries) {
    if (atomicExch(lock, 1U) == 0) return;
  }
  __trap();
}

__global__ void give_lock_back(unsigned* lock) { *lock = 0; }

using ScratchPointer = std::unique_ptr<OwnScratch>;
using CaptureKey = std::pair<Id, Id>;  // The context's ID and the capture's.

// A chain of calls, each of which depends on the one before.
struct Branch {
  ScratchPointer space;
  cudaGraphNode_t last_node = nullptr;
};

struct Capture {
  std::mutex mutex;  // Held while a call is captured.
  std::vector<Branch> branches;
};

// No CUDA call is made under this mutex, since CUDA's own thread takes it in retire().
struct Registry {
  std::mutex mutex;
  std::map<CaptureKey, Capture> captures;
  std::map<Id, std::vector<ScratchPointer>> spares;  // By context. Their graphs are gone.
};

// Never destroyed: CUDA may be gone by then, or may still call back.
Registry& registry() {
  static Registry& all = *new Registry;
  return all;
}

void CUDART_CB retire(void* owned_key) {
  const std::unique_ptr<CaptureKey> key(static_cast<CaptureKey*>(owned_key));
  const std::lock_guard lock(registry().mutex);
  const auto entry = registry().captures.extract(*key);
  if (!entry) return;
  for (Branch& branch : entry.mapped().branches) {
    registry().spares[key->first].push_back(std::move(branch.space));
  }
}

// CUDA calls back once the graph, its copies and its executables are destroyed and have finished.
void retire_with(cudaGraph_t graph, const CaptureKey& key) {
  auto owned_key = std::make_unique<CaptureKey>(key);
  cudaUserObject_t object = nullptr;
  DOTBENCH_CUDA(
      cudaUserObjectCreate(&object, owned_key.get(), retire, 1, cudaUserObjectNoDestructorSync));
  static_cast<void>(owned_key.release());
  DOTBENCH_CUDA(cudaGraphRetainUserObject(graph, object, 1, cudaGraphUserObjectMove));
}

Capture& capture_of(const CaptureKey& key) {
  const std::lock_guard lock(registry().mutex);
  return registry().captures[key];
}

ScratchPointer take_spare(const Context& context) {
  const std::lock_guard lock(registry().mutex);
  auto& spares = registry().spares[context.id];
  if (spares.empty()) return nullptr;
  ScratchPointer spare = std::move(spares.back());
  spares.pop_back();
  return spare;
}

// After a block has given up waiting, every call on the scratch fails.
bool has_expired(OwnScratch& space) {
  detail::Word expired = 0;
  DOTBENCH_CUDA(cudaMemcpyAsync(&expired,
                                &detail::ScratchAccess::state(space.scratch)->report.expired,
                                sizeof expired, cudaMemcpyDeviceToHost, cudaStreamPerThread));
  DOTBENCH_CUDA(cudaStreamSynchronize(cudaStreamPerThread));
  return expired != 0;
}

ScratchPointer unused_scratch(const Context& context) {
  return outside_captures(context, [&] {
    ScratchPointer space = take_spare(context);
    if (space && !has_expired(*space)) return space;
    static_cast<void>(space.release());  // Freeing it would wait for the whole GPU.
    space = std::make_unique<OwnScratch>();
    detail::ScratchAccess::gpu(space->scratch).starts_early = false;
    return space;
  });
}

// A branch whose last call the stream's next work depends on, directly or not.
Branch* finished_branch(std::vector<Branch>& branches, cudaStream_t stream) {
  if (branches.empty()) return nullptr;
  Nodes ancestors = last_nodes_of(stream);
  std::unordered_set<cudaGraphNode_t> seen(ancestors.begin(), ancestors.end());
  for (std::size_t i = 0; i < std::min(ancestors.size(), kMostNodesSearched); ++i) {
    for (Branch& branch : branches) {
      if (branch.last_node == ancestors[i]) return &branch;
    }
    for (const cudaGraphNode_t node : dependencies_of(ancestors[i])) {
      if (seen.insert(node).second) ancestors.push_back(node);
    }
  }
  return nullptr;
}

}  // namespace

void capture_with_scratch(const Context& context, cudaStream_t stream,
                          const std::function<void(OwnScratch&)>& use) {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  CaptureKey key{context.id, 0};
  cudaGraph_t graph = nullptr;
  DOTBENCH_CUDA(cudaStreamGetCaptureInfo(stream, &status, &key.second, &graph));
  if (status != cudaStreamCaptureStatusActive) {
    throw CudaError("the stream's capture has already failed");
  }

  Capture& capture = capture_of(key);
  const std::lock_guard lock(capture.mutex);
  if (capture.branches.empty()) retire_with(graph, key);
  Branch* branch = finished_branch(capture.branches, stream);
  if (branch == nullptr) branch = &capture.branches.emplace_back(Branch{unused_scratch(context)});

  const auto launch = [&](auto kernel) {
    detail::launch(kernel, {1, 1}, detail::Start::in_turn, stream, branch->space->lock());
  };
  const auto finish = [&] {
    launch(give_lock_back);
    for (const cudaGraphNode_t only : last_nodes_of(stream)) branch->last_node = only;
  };
  launch(take_lock);
  try {
    use(*branch->space);
  } catch (...) {  // The capture may still be valid, and the program go on with it.
    finish();
    throw;
  }
  finish();
}

}  // namespace dotbench::c
