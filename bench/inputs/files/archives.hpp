// Files of several named arrays: NumPy's .npz, and .safetensors.
#pragma once

#include <istream>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "inputs/files/binary.hpp"

namespace dotbench::bench::files {

using ArrayName = std::optional<std::string>;

// The place of `wanted` among `names`, or 0 if there is one array and none was named. Throws a
// UsageError that lists the names.
std::size_t choose_array(const std::vector<std::string>& names, const ArrayName& wanted);

// For a file that holds no named arrays.
void reject_array_name(const ArrayName& name);

struct NpzMember {
  std::unique_ptr<std::istream> in;  // A .npy file. Reading throws UsageError if it is damaged.
  std::size_t size = 0;
};

NpzMember open_npz(const std::string& path, const ArrayName& name);

bool looks_like_safetensors(std::string_view start, std::size_t size);

// `in` stands at the start of a file of `size` bytes, and is left at the array's data.
NpyHeader read_safetensors_header(std::istream& in, std::size_t size, const ArrayName& name);

}  // namespace dotbench::bench::files
