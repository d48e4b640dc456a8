#include <map>
#include <utility>

#include "stream_scratch.cuh"

namespace dotbench::c {
namespace {

// CUDA does not say when a stream is destroyed. So that a program which makes streams without end
// does not fill the GPU, those beyond this many share one scratch.
constexpr std::size_t kMostOwningStreams = 256;

struct ContextSlots {
  std::map<Id, StreamSlot> streams;
  StreamSlot shared;
};

// Also says whether the slot is the shared one.
std::pair<StreamSlot*, bool> find_slot(Id context, Id stream) {
  static std::mutex mutex;
  static auto& contexts = *new std::map<Id, ContextSlots>;  // Never destroyed: CUDA may be gone.
  const std::lock_guard lock(mutex);
  ContextSlots& own = contexts[context];
  const bool shared = own.streams.size() >= kMostOwningStreams && own.streams.count(stream) == 0;
  return {shared ? &own.shared : &own.streams[stream], shared};
}

}  // namespace

StreamSlot& stream_slot(const Context& context, cudaStream_t stream) {
  Id id = 0;
  DOTBENCH_CUDA(cudaStreamGetId(stream, &id));
  const auto [slot, shared] = find_slot(context.id, id);

  const std::lock_guard lock(slot->mutex);
  if (slot->space) return *slot;
  if (shared && slot->last_use == nullptr) {
    DOTBENCH_CUDA(cudaEventCreateWithFlags(&slot->last_use, cudaEventDisableTiming));
  }
  slot->space = outside_captures(context, [] { return std::make_unique<OwnScratch>(); });
  return *slot;
}

}  // namespace dotbench::c
