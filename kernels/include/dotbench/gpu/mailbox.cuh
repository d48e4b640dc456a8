// Passes a value between blocks with no fence and no atomic ticket: the store that delivers a word
// also marks it ready. Wider stores can tear, so each 64-bit word is its own mark. It travels
// complemented, and zero means "not yet".
#pragma once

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

// One value's place. Its words lie kMaxBlocks apart, so that neighbouring threads poll neighbouring
// addresses.
template <class Value>
struct Mailbox {
  static constexpr int kWords = (sizeof(Value) + sizeof(Word) - 1) / sizeof(Word);
  static_assert(kWords <= ScratchState::kSlotWords);

  Word* first;

  __device__ void post(const Value& value) const {
    Word words[kWords] = {};
    memcpy(words, &value, sizeof value);
#pragma unroll
    for (int w = 0; w < kWords; ++w) {
      // Only NaN has all bits set, and it stays NaN without its last one.
      store_word(first + w * kMaxBlocks, larger<Word>(~words[w], 1));
    }
  }

  // Waits for the value and empties the slot. Returns false if the wait expired.
  __device__ bool collect(Value& value, int max_polls) const {
    Word words[kWords];
    bool ready = false;
#pragma unroll 1
    for (int poll = 0; poll < max_polls && !ready; ++poll) {
#pragma unroll
      for (int w = 0; w < kWords; ++w) words[w] = load_word(first + w * kMaxBlocks);
      ready = true;
#pragma unroll
      for (Word word : words) ready &= word != 0;
    }
    if (!ready) return false;
#pragma unroll
    for (int w = 0; w < kWords; ++w) {
      store_word(first + w * kMaxBlocks, 0);
      words[w] = ~words[w];
    }
    memcpy(&value, words, sizeof value);
    return true;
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
