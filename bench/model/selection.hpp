// What the user chose. An empty list leaves the choice to the command.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/call.hpp"
#include "model/recipe.hpp"

namespace dotbench::bench {

struct Selection {
  std::optional<DeviceKind> device;
  std::string gpu;  // An index, a UUID or nothing.
  std::vector<std::string> variants;
  std::vector<std::string> kernel_files;
  std::vector<Op> ops;
  std::vector<Type> types;
  std::vector<Index> sizes;
  std::vector<Index> strides;
  std::vector<Data> data;
  std::vector<Cache> caches;
  std::vector<ResultOn> results_on;
  std::vector<LaunchShape> launches;
  int threads = 1;  // The command line starts it at default_threads().
  bool threads_chosen = false;
  std::uint64_t seed = 1;
  Index ddof = 0;                         // For `check`.
  std::optional<std::size_t> max_memory;  // For one case, on either device.
  std::optional<double> eps;
  bool with_pytorch = false;  // As the peer of the operations that give rows.
  bool one_worker = false;    // That of the one Python file runs its kernels and the floor.
};

// Whether a list of choices admits a value.
template <class T>
bool admits(const std::vector<T>& chosen, const T& value) {
  return chosen.empty() || std::find(chosen.begin(), chosen.end(), value) != chosen.end();
}

}  // namespace dotbench::bench
