// Numbers as they lie in memory: raw dumps, and NumPy's .npy files.
#pragma once

#include <istream>
#include <optional>

#include "inputs/files/contents.hpp"

namespace dotbench::bench::files {

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";
inline constexpr std::size_t kMaxNpyHeaderBytes = 1U << 16U;

// It describes an array of a .safetensors file too.
struct NpyHeader {
  char kind = 'f';  // NumPy's letter: f, c, i, u, b, or V for bfloat16, which NumPy lacks.
  std::size_t item_bytes = 0;
  bool big_endian = false;
  bool fortran_order = false;
  std::vector<Index> shape;
  std::size_t count = 0;

  std::optional<Type> type() const;  // Nothing for integers.
  std::size_t data_bytes() const { return count * item_bytes; }

  // Sets `count` too. Throws UsageError for too many dimensions or bytes.
  void set_shape(std::vector<Index> lengths);
};

// `in` stands at the start of a file of `size` bytes. Throws UsageError unless the rest of the file
// is just what the header promises.
NpyHeader read_npy_header(std::istream& in, std::size_t size);

// Converts piece by piece, so that memory holds only the result.
Contents read_npy_data(std::istream& in, const NpyHeader& header, const ReadOptions& options);

// In this machine's byte order.
Contents read_raw(std::istream& in, std::size_t size, const ReadOptions& options);

// Throws UsageError if the file ends first.
void read_bytes(std::istream& in, void* to, std::size_t count);

}  // namespace dotbench::bench::files
