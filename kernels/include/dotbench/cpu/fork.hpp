// OpenMP's threads do not survive a fork, and the child would wait for them for ever. Any library
// of the parent may have started them, even before this code was loaded.
#pragma once

#include <pthread.h>

#include <atomic>
#include <cstdint>
#include <cstdio>
#include <cstring>

namespace dotbench::detail::host {

// Linux marks a process from its fork until its exec, in the ninth field of /proc/self/stat.
inline bool is_marked_as_forked() {
  constexpr unsigned kForkedWithoutExec = 0x40;
  std::FILE* const file = std::fopen("/proc/self/stat", "re");
  if (file == nullptr) return false;
  char line[256] = "";
  const bool is_read = std::fread(line, 1, sizeof line - 1, file) > 0;
  std::fclose(file);
  const char* const name_end = std::strrchr(line, ')');  // The name may hold any character.
  unsigned flags = 0;
  return is_read && name_end != nullptr &&
         std::sscanf(name_end, ") %*c %*d %*d %*d %*d %*d %u", &flags) == 1 &&
         (flags & kForkedWithoutExec) != 0;
}

// It takes no lock, since another thread may fork at any moment.
inline bool is_forked_child() {
  enum class Origin : std::uint8_t { unknown, exec, fork };
  static std::atomic<Origin> origin{Origin::unknown};
  if (origin == Origin::unknown) {
    const bool sees_forks = pthread_atfork(nullptr, nullptr, [] { origin = Origin::fork; }) == 0;
    origin = sees_forks && !is_marked_as_forked() ? Origin::exec : Origin::fork;
  }
  return origin == Origin::fork;
}

}  // namespace dotbench::detail::host
