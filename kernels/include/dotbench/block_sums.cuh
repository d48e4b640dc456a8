// Hands dotbench a bare __global__ kernel that leaves one sum for each block, as textbooks write
// them. dotbench launches it, and adds those sums in a fixed order:
//
//   DOTBENCH_BLOCK_SUMS("my_dot", my_dot, 256);  // 256 threads, and one element for each
//   DOTBENCH_BLOCK_SUMS("my_sum", my_sum, 256, dotbench::PerThread{2});
//   DOTBENCH_BLOCK_SUMS("looping", looping, 256, dotbench::Blocks{512});
//
// The kernel takes x, y if it is a dot, the blocks' sums and perhaps the length. The sums are its
// only pointer that is not const, or else its last. Each thread gets room for one sum in dynamic
// shared memory.
#pragma once

#include <array>
#include <tuple>
#include <utility>

#include "dotbench/kernel.hpp"

namespace dotbench {

// As many blocks as it takes, if each thread adds this many elements.
struct PerThread {
  int elements = 1;
};

// This many blocks at every length.
struct Blocks {
  int count = 1;
};

namespace detail {
namespace {  // Each file counts its own declarations.

constexpr int kFinishThreads = 1024;
constexpr int kFinishBlocks = 128;
constexpr std::int64_t kMostSumsForOneBlock = 16 * kFinishThreads;

template <class R>
__device__ R sum_over_warp(R value) {
  for (int step = 16; step > 0; step /= 2) value += __shfl_down_sync(~0U, value, step);
  return value;
}

template <class R>
__global__ void add_block_sums(const R* sums, std::int64_t count, R* totals, bool takes_root) {
  __shared__ R of_warps[kFinishThreads / 32];
  R sum = 0;
  for (std::int64_t i = blockIdx.x * kFinishThreads + threadIdx.x; i < count;
       i += gridDim.x * kFinishThreads) {
    sum += sums[i];
  }
  sum = sum_over_warp(sum);
  if (threadIdx.x % 32 == 0) of_warps[threadIdx.x / 32] = sum;
  __syncthreads();
  if (threadIdx.x >= 32) return;
  sum = sum_over_warp(of_warps[threadIdx.x]);
  if (threadIdx.x == 0) totals[blockIdx.x] = takes_root ? sqrt(sum) : sum;
}

// Which of a kernel's parameters is which. -1 stands for none.
struct Roles {
  int pointers = 0;
  int x = -1;
  int sums = -1;
};

template <class... Parameters>
constexpr Roles roles_of() {
  constexpr std::array<bool, sizeof...(Parameters)> is_pointer = {std::is_pointer_v<Parameters>...};
  constexpr std::array<bool, sizeof...(Parameters)> is_const = {
      std::is_const_v<std::remove_pointer_t<Parameters>>...};
  Roles roles;
  for (int i = 0; i < static_cast<int>(is_pointer.size()); ++i) {
    if (is_pointer[i]) ++roles.pointers;
    if (is_pointer[i] && !is_const[i]) roles.sums = i;
  }
  for (int i = static_cast<int>(is_pointer.size()) - 1; i >= 0; --i) {
    if (is_pointer[i] && i != roles.sums) roles.x = i;
  }
  return roles;
}

template <int kDeclaration, class... Parameters>
class BlockSums : public KernelOptions {
  static constexpr Roles kRoles = roles_of<Parameters...>();
  static constexpr int kLengths = (int{std::is_integral_v<Parameters>} + ... + 0);
  static_assert((kRoles.pointers == 2 || kRoles.pointers == 3) && kRoles.sums >= 0 &&
                    kLengths <= 1 && kRoles.pointers + kLengths == sizeof...(Parameters),
                "DOTBENCH_BLOCK_SUMS needs a kernel of x, perhaps y, the blocks' sums and perhaps "
                "the length. Give any other kernel a launch function, and DOTBENCH_KERNEL.");

  template <int kIndex>
  using Parameter = std::tuple_element_t<kIndex, std::tuple<Parameters...>>;
  using T = std::remove_const_t<std::remove_pointer_t<Parameter<kRoles.x>>>;
  using R = std::remove_pointer_t<Parameter<kRoles.sums>>;
  static_assert(std::is_same_v<KernelCall<T, R>, KernelCall<T>>,
                "the blocks' sums are doubles for double inputs, and otherwise floats");

 public:
  BlockSums(const char* name, void (*kernel)(Parameters...), int threads, int per_thread,
            int blocks)
      : KernelOptions(name, launch) {
    declared_ = {kernel, entry(), threads, std::int64_t{threads} * per_thread, blocks};
    if (kRoles.pointers == 2) op("sum");
    // Without the length, it can only take whole blocks.
    if (kLengths == 0 && blocks == 0) length_multiple(declared_.per_block);
    scratch_for(
        [](std::int64_t n) -> std::size_t { return sizeof(R) * (kFinishBlocks + blocks_for(n)); });
  }

 private:
  struct Declared {
    void (*kernel)(Parameters...);
    const KernelEntry* entry;
    int threads;
    std::int64_t per_block;
    std::int64_t blocks;  // Or zero, if the length decides.
  };

  static std::int64_t blocks_for(std::int64_t n) {
    if (declared_.blocks > 0 || declared_.per_block < 1) return declared_.blocks;
    return n > 0 ? (n - 1) / declared_.per_block + 1 : 1;
  }

  template <int kIndex>
  static Parameter<kIndex> argument(const KernelCall<T>& call, R* sums) {
    if constexpr (std::is_integral_v<Parameter<kIndex>>) {
      return static_cast<Parameter<kIndex>>(call.n);
    } else if constexpr (kIndex == kRoles.sums) {
      return sums;
    } else {
      return const_cast<T*>(kIndex == kRoles.x ? call.x : call.y);
    }
  }

  template <std::size_t... kIndices>
  static void launch_kernel(const KernelCall<T>& call, R* sums, std::index_sequence<kIndices...>) {
    const auto kernel = declared_.kernel;
    kernel<<<static_cast<unsigned>(blocks_for(call.n)), declared_.threads,
             declared_.threads * sizeof(R), call.stream>>>(argument<kIndices>(call, sums)...);
  }

  // The blocks' sums come last in the scratch, so that a write past them is seen.
  static void launch(const KernelCall<T>& call) {
    R* const fewer = static_cast<R*>(call.scratch);
    R* sums = fewer + kFinishBlocks;
    std::int64_t count = blocks_for(call.n);
    launch_kernel(call, sums, std::index_sequence_for<Parameters...>{});
    if (count > kMostSumsForOneBlock) {
      add_block_sums<<<kFinishBlocks, kFinishThreads, 0, call.stream>>>(sums, count, fewer, false);
      sums = fewer;
      count = kFinishBlocks;
    }
    const bool takes_root = std::strcmp(declared_.entry->op, "nrm2") == 0;
    add_block_sums<<<1, kFinishThreads, 0, call.stream>>>(sums, count, call.result, takes_root);
  }

  static inline Declared declared_;
};

template <int kDeclaration, class... Parameters>
KernelOptions block_sums(const char* name, void (*kernel)(Parameters...), int threads,
                         PerThread share = {}) {
  return BlockSums<kDeclaration, Parameters...>(name, kernel, threads, share.elements, 0);
}

template <int kDeclaration, class... Parameters>
KernelOptions block_sums(const char* name, void (*kernel)(Parameters...), int threads,
                         Blocks blocks) {
  return BlockSums<kDeclaration, Parameters...>(name, kernel, threads, 0, blocks.count);
}

}  // namespace
}  // namespace detail
}  // namespace dotbench

// DOTBENCH_BLOCK_SUMS(name, kernel, threads), perhaps with PerThread or Blocks, and followed by any
// of KernelOptions' calls. A kernel with one input is a sum, unless op() says otherwise.
#define DOTBENCH_BLOCK_SUMS(...)                                                                \
  [[maybe_unused]] static const ::dotbench::KernelOptions DOTBENCH_DETAIL_UNIQUE(__COUNTER__) = \
      ::dotbench::detail::block_sums<__COUNTER__>(__VA_ARGS__)
