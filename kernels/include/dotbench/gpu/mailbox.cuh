// Passes a value between blocks with no fence and no atomic ticket: the store that delivers a word
// also marks it ready. Wider stores can tear, so each 64-bit word is its own mark. It travels
// complemented, and zero means "not yet".
#pragma once

#include "dotbench/core/adapted.hpp"
#include "dotbench/gpu/scratch.cuh"

namespace dotbench::detail {

// A poll is a trip to L2, so this is many seconds.
inline constexpr int kMaxPolls = 1 << 26;

__device__ inline Word load_word(const Word* address) {
#if __CUDA_ARCH__ >= 700
  Word word;
  asm volatile("ld.relaxed.gpu.global.b64 %0, [%1];" : "=l"(word) : "l"(address) : "memory");
  return word;
#else
  return *static_cast<const volatile Word*>(address);
#endif
}

__device__ inline void store_word(Word* address, Word word) {
#if __CUDA_ARCH__ >= 700
  asm volatile("st.relaxed.gpu.global.b64 [%0], %1;" : : "l"(address), "l"(word) : "memory");
#else
  *static_cast<volatile Word*>(address) = word;
#endif
}

// One value's place. Its words lie kSlots apart, so that neighbouring threads poll neighbouring
// addresses. With kOwnSectors they fill 32-byte sectors of their own instead, which is faster where
// a block posts to many readers: it then writes fewer sectors.
template <class Value, bool kOwnSectors = false>
struct Mailbox {
  static constexpr int kValueWords = (sizeof(Value) + sizeof(Word) - 1) / sizeof(Word);
  // A word with all bits set loses its last one. Ours is then NaN, and stays so. A caller's value
  // gets one more word, which carries the last bit of each.
  static constexpr int kWords = kValueWords + (kIsAdapted<Value> ? 1 : 0);
  static_assert(kWords <= ScratchState::kSlotWords);
  static constexpr int kWordStep = kOwnSectors ? 1 : kSlots;
  static constexpr int kSlotStep = kOwnSectors ? (kWords + 3) / 4 * 4 : 1;

  Word* first;

  __device__ static Mailbox in_slot(ScratchState* state, int slot) {
    return {&state->slots[slot * kSlotStep]};
  }

  __device__ void post(const Value& value) const {
    Word words[kWords] = {};
    memcpy(words, &value, sizeof value);
    if constexpr (kIsAdapted<Value>) {
#pragma unroll
      for (int w = 0; w < kValueWords; ++w) words[kValueWords] |= (words[w] & 1) << w;
    }
#pragma unroll
    for (int w = 0; w < kWords; ++w) store_word(first + w * kWordStep, larger<Word>(~words[w], 1));
  }

  // Waits for up to kMost values, `step` slots apart among the next `count`, empties their slots
  // and hands them to `use` in order. One trip to L2 polls them all. Returns false if the wait
  // expired.
  template <int kMost, class Use>
  __device__ bool collect_each(int count, int step, int max_polls, Use&& use) const {
    Word words[kMost][kWords] = {};
    const auto for_words = [&](auto&& visit) {
#pragma unroll
      for (int k = 0; k < kMost; ++k) {
#pragma unroll
        for (int w = 0; w < kWords; ++w) {
          Word* const slot = first + k * step * kSlotStep + w * kWordStep;
          if (k == 0 || k * step < count) visit(words[k][w], slot);
        }
      }
    };
    bool ready = false;
#pragma unroll 1
    for (int poll = 0; poll < max_polls && !ready; ++poll) {
      for_words([](Word& word, const Word* slot) {
        if (word == 0) word = load_word(slot);
      });
      ready = true;
      for_words([&](Word word, const Word* /*slot*/) { ready &= word != 0; });
    }
    if (!ready) return false;
    for_words([](Word& word, Word* slot) {
      store_word(slot, 0);
      word = ~word;
    });
#pragma unroll
    for (int k = 0; k < kMost; ++k) {
      if constexpr (kIsAdapted<Value>) {
#pragma unroll
        for (int w = 0; w < kValueWords; ++w) words[k][w] |= words[k][kValueWords] >> w & 1;
      }
      Value value;
      memcpy(&value, words[k], sizeof value);
      if (k == 0 || k * step < count) use(value);
    }
    return true;
  }

  __device__ bool collect(Value& value, int max_polls) const {
    return collect_each<1>(1, 0, max_polls, [&](const Value& posted) { value = posted; });
  }
};

// Counts this block's arrival, after all that it wrote. Returns true, to the whole block, for the
// last of `blocks`, which then sees what the others wrote.
__device__ inline bool arrives_last(unsigned* arrivals, unsigned blocks) {
  __threadfence();
  __syncthreads();
  bool last = false;
  if (threadIdx.x == 0) {
    last = atomicInc(arrivals, blocks - 1) == blocks - 1;  // Wraps to zero for the next call.
    __threadfence();
  }
  return __syncthreads_or(last) != 0;
}

}  // namespace dotbench::detail
