// Memory that another process can attach by its number. It lasts while any process holds it.
#pragma once

#include <sys/mman.h>
#include <sys/shm.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <vector>

#include "support/errors.hpp"

namespace dotbench::bench {

struct SharedMemoryOwner {
  int id;
  void operator()(const void* memory) const { shmdt(memory); }
};

inline std::shared_ptr<void> attach_shared(int id) {
  void* memory = shmat(id, nullptr, 0);
  if (reinterpret_cast<std::intptr_t>(memory) == -1) {
    throw OutOfMemory("the host has no more shared memory");
  }
  return {memory, SharedMemoryOwner{id}};
}

// Zeros, which cost nothing until they are touched. Throws OutOfMemory.
inline std::shared_ptr<void> allocate_shared(std::size_t bytes) {
  const int id = shmget(IPC_PRIVATE, bytes + 1, IPC_CREAT | SHM_NORESERVE | 0600);
  const std::shared_ptr<void> removal(nullptr, [id](void*) { shmctl(id, IPC_RMID, nullptr); });
  return attach_shared(id);
}

// Gives back the source's pages as it goes, so that a large file is never in memory twice.
inline std::shared_ptr<void> move_to_shared(std::vector<std::byte> bytes) {
  constexpr std::size_t kPiece = 16 << 20;
  std::shared_ptr<void> memory = allocate_shared(bytes.size());
  for (std::size_t at = 0, size = 0; at < bytes.size(); at += size) {
    size =
        std::min(kPiece - reinterpret_cast<std::uintptr_t>(&bytes[at]) % kPiece, bytes.size() - at);
    std::memcpy(static_cast<std::byte*>(memory.get()) + at, &bytes[at], size);
    if (size == kPiece) madvise(&bytes[at], size, MADV_DONTNEED);  // Only advice.
  }
  return memory;
}

inline std::optional<int> shared_id(const std::shared_ptr<const void>& memory) {
  const auto* owner = std::get_deleter<SharedMemoryOwner>(memory);
  return owner != nullptr ? std::optional(owner->id) : std::nullopt;
}

}  // namespace dotbench::bench
