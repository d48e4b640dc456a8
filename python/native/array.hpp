// A Python array as the C interface sees it.
#pragma once

#include <dotbench/dotbench.h>
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <cstdint>
#include <string>
#include <utility>

namespace dotbench::python {

namespace nb = nanobind;

struct ElementType {
  int type;
  const char* name;  // The same in every framework.
  nb::dlpack::dtype_code code;
  int bytes;
};

inline constexpr ElementType kElementTypes[] = {
    {DOTBENCH_F16, "float16", nb::dlpack::dtype_code::Float, 2},
    {DOTBENCH_BF16, "bfloat16", nb::dlpack::dtype_code::Bfloat, 2},
    {DOTBENCH_F32, "float32", nb::dlpack::dtype_code::Float, 4},
    {DOTBENCH_F64, "float64", nb::dlpack::dtype_code::Float, 8},
    {DOTBENCH_C64, "complex64", nb::dlpack::dtype_code::Complex, 8},
    {DOTBENCH_C128, "complex128", nb::dlpack::dtype_code::Complex, 16},
};

inline constexpr ElementType kIndexTypes[] = {
    {DOTBENCH_I32, "int32", nb::dlpack::dtype_code::Int, 4},
    {DOTBENCH_I64, "int64", nb::dlpack::dtype_code::Int, 8},
};

// The size of a table that has a place for each type's number.
inline constexpr int kTypeLimit = DOTBENCH_I64 + 1;

// The layout of DLPack's C exchange table, version 1, which nanobind does not have. It reads an
// array many times faster than __dlpack__ does. Its functions return 0, or set a Python error.
struct Exchange {
  std::uint32_t major_version;
  std::uint32_t minor_version;
  const Exchange* older;
  void* unused[3];
  int (*read_array)(void* object, nb::dlpack::dltensor* tensor);
  int (*current_stream)(std::int32_t device_type, std::int32_t device_id, void** stream);
};

// The table in a type's __dlpack_c_exchange_api__, or null if it has none that we can use.
const Exchange* exchange_in(nb::handle capsule);

// Valid while the object lives.
class Array {
 public:
  static constexpr int kMostDimensions = 64;  // As in NumPy.

  // Without `exchange`, the object is a DLPack capsule or a NumPy array.
  Array(const char* name, nb::handle object, const Exchange* exchange, bool is_index = false);

  const ElementType& element() const { return *element_; }
  dotbench_view view() const { return {first_, element_->type, rank_, shape_, strides_}; }
  int rank() const { return rank_; }
  // CUDA's number for its GPU, or -1 on the CPU.
  int gpu() const { return gpu_; }
  bool is_row_major() const;
  // The product of the lengths of all dimensions but `axis`.
  std::int64_t size_without(int axis) const;
  // The lowest, and the one past the highest.
  std::pair<std::intptr_t, std::intptr_t> addresses() const;
  // Whether their addresses meet.
  bool overlaps(const Array& other) const;

 private:
  void read_dlpack(const char* name, nb::handle object, const Exchange* exchange, bool is_index);

  nb::ndarray<nb::ro> owner_;
  const ElementType* element_ = nullptr;
  const char* first_ = nullptr;
  int gpu_ = -1;
  int rank_ = 0;
  std::int64_t shape_[kMostDimensions];
  std::int64_t strides_[kMostDimensions];
};

}  // namespace dotbench::python
