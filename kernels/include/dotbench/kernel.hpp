// Hands your own dot product to `dotbench check --kernel FILE` and `dotbench run --kernel FILE`.
// In a .cu file it runs on the GPU, and in a .cpp file on the CPU:
//
//   void launch(const dotbench::KernelCall<float>& call) {
//     my_dot<<<64, 256, 0, call.stream>>>(call.x, call.y, call.n, call.result);
//   }
//   DOTBENCH_KERNEL("my_dot", launch).cleared_result();
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

struct CUstream_st;  // What a cudaStream_t points to.

namespace dotbench {

// One dot product of floats or doubles. On the GPU the pointers are to device memory.
template <class T>
struct KernelCall {
  const T* x;
  const T* y;
  std::int64_t n;
  std::int64_t incx;  // Element i is x[i * incx]. Both are 1 unless the kernel is strided().
  std::int64_t incy;
  T* result;            // Holds garbage, unless the kernel asks for a cleared_result().
  void* scratch;        // As many bytes as the kernel asked for. Holds garbage.
  CUstream_st* stream;  // On the GPU, queue all work here.
  int threads;          // On the CPU, the number of threads to use.
};

namespace detail {

// What dotbench reads from a compiled file. It is always compiled against this very header.
struct KernelEntry {
  const char* name = nullptr;
  void (*launch_f32)(const KernelCall<float>&) = nullptr;
  void (*launch_f64)(const KernelCall<double>&) = nullptr;
  std::int64_t min_length = 1;
  std::int64_t max_length = INT32_MAX;
  std::size_t scratch_bytes = 0;
  std::size_t (*scratch_bytes_for)(std::int64_t n) = nullptr;
  bool cleared_result = false;
  bool strided = false;
  bool repeatable = false;
  bool twice_precision = false;
  int input_bits = 53;
  int accumulator_bits = 53;
  KernelEntry* next = nullptr;
};

struct KernelFile {
  KernelEntry* first = nullptr;
  // Null on the CPU. The file has a CUDA runtime of its own, which alone knows of its failed
  // launches. This returns that runtime's error, or null.
  const char* (*cuda_error)() = nullptr;
};

// Hidden, or the loader would give all files one list.
__attribute__((visibility("hidden"))) inline KernelFile this_kernel_file;

}  // namespace detail
}  // namespace dotbench

extern "C" __attribute__((visibility("default"), used)) inline void* dotbench_kernel_file() {
  dotbench::detail::KernelFile& file = dotbench::detail::this_kernel_file;
#ifdef __CUDACC__
  file.cuda_error = []() -> const char* {
    const cudaError_t error = cudaGetLastError();
    return error == cudaSuccess ? nullptr : cudaGetErrorString(error);
  };
#endif
  return &file;
}

namespace dotbench {

// What a kernel needs and what it claims. A case that it does not claim is skipped.
class KernelOptions {
 public:
  template <class T>
  KernelOptions(const char* name, void (*launch)(const KernelCall<T>&))
      : entry_(new detail::KernelEntry) {
    static_assert(std::is_same_v<T, float> || std::is_same_v<T, double>,
                  "a kernel takes a KernelCall<float> or a KernelCall<double>");
    entry_->name = name;
    if constexpr (std::is_same_v<T, float>) {
      entry_->launch_f32 = launch;
    } else {
      entry_->launch_f64 = launch;
    }
    auto* link = &detail::this_kernel_file.first;
    while (*link != nullptr) link = &(*link)->next;
    *link = entry_;
  }

  // The lengths that it takes: by default from 1 to the largest int.
  KernelOptions min_length(std::int64_t n) const { return with(entry_->min_length, n); }
  KernelOptions max_length(std::int64_t n) const { return with(entry_->max_length, n); }
  // It follows incx and incy, which may be negative or zero.
  KernelOptions strided() const { return with(entry_->strided, true); }
  // The result is set to zero before each launch. That counts in the kernel's time.
  KernelOptions cleared_result() const { return with(entry_->cleared_result, true); }
  // A fixed amount of scratch, or an amount for each length.
  KernelOptions scratch(std::size_t bytes) const { return with(entry_->scratch_bytes, bytes); }
  KernelOptions scratch_for(std::size_t (*bytes)(std::int64_t n)) const {
    return with(entry_->scratch_bytes_for, bytes);
  }
  // It gives the same bits on every run.
  KernelOptions repeatable() const { return with(entry_->repeatable, true); }
  // It is as accurate as a sum in twice the precision, as Dot2 is.
  KernelOptions twice_precision() const { return with(entry_->twice_precision, true); }
  // It keeps only so many significant bits of each input, or of its products and sums: 11 for TF32
  // and half, and 8 for bfloat16. It is then held to that, and marked wherever it is shown.
  KernelOptions input_bits(int bits) const { return with(entry_->input_bits, bits); }
  KernelOptions accumulator_bits(int bits) const { return with(entry_->accumulator_bits, bits); }

 private:
  template <class Value>
  KernelOptions with(Value& field, Value value) const {
    field = value;
    return *this;
  }

  detail::KernelEntry* entry_;
};

}  // namespace dotbench

#define DOTBENCH_DETAIL_JOIN(a, b) a##b
#define DOTBENCH_DETAIL_UNIQUE(number) DOTBENCH_DETAIL_JOIN(dotbench_kernel_, number)

// DOTBENCH_KERNEL(name, launch), followed by any of KernelOptions' calls. Use one name twice to
// give a variant both a float and a double launch.
#define DOTBENCH_KERNEL(...)                                                                    \
  [[maybe_unused]] static const ::dotbench::KernelOptions DOTBENCH_DETAIL_UNIQUE(__COUNTER__) = \
      ::dotbench::KernelOptions(__VA_ARGS__)
