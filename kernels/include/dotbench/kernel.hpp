// Hands your own dot product, sum or norm to `dotbench check --kernel FILE` and `dotbench run
// --kernel FILE`. In a .cu file it runs on the GPU, and in a .cpp file on the CPU:
//
//   void launch(const dotbench::KernelCall<float>& call) {
//     my_dot<<<64, 256, 0, call.stream>>>(call.x, call.y, call.n, call.result);
//   }
//   DOTBENCH_KERNEL("my_dot", launch).cleared_result();
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <stdexcept>
#include <string>
#include <type_traits>

struct CUstream_st;    // What a cudaStream_t points to.
struct __half;         // NOLINT(bugprone-reserved-identifier)
struct __nv_bfloat16;  // NOLINT(bugprone-reserved-identifier)

namespace dotbench {

struct Half;
struct BFloat16;

namespace detail {

struct KernelParameter {
  const char* name;
  std::int64_t value;
};

}  // namespace detail

// One call of a kernel. T is float, double or a 16-bit type, whose result may be a float or a T.
// On the GPU the pointers are to device memory.
template <class T, class R = std::conditional_t<std::is_same_v<T, double>, double, float>>
struct KernelCall {
  const T* x;
  const T* y;  // Null in a sum or a norm.
  std::int64_t n;
  std::int64_t incx;  // Element i is x[i * incx]. Both are 1 unless the kernel is strided().
  std::int64_t incy;
  R* result;            // Holds garbage, unless the kernel asks for a cleared_result().
  void* scratch;        // As many bytes as the kernel asked for. Holds garbage, unless zeroed.
  CUstream_st* stream;  // On the GPU, queue all work here.
  int threads;          // On the CPU, the number of threads to use.

  // Of a row_wise() kernel. Row r starts at x + r * ldx, and its result is result[r].
  std::int64_t rows = 1;
  std::int64_t ldx = 0;
  std::int64_t ldy = 0;

  const detail::KernelParameter* parameters_ = nullptr;  // They end with a null name.

  // Of a scatter, segments or spmv, whose terms are the elements of x, or if it is row_wise() its
  // rows. Each of the outputs is then a dense row too.
  const std::int32_t* index = nullptr;   // Each term's output, or in spmv its element of y.
  const std::int32_t* starts = nullptr;  // Output j has the terms from starts[j] to starts[j + 1].
  std::int64_t outputs = 0;
  std::int64_t columns = 0;  // In spmv, the length of y.
  int base = 0;              // What both count from. It is 0 unless the kernel takes any_base().

  std::int64_t ddof = 0;  // A var divides by n less this.

  // A softmax or an rms_norm is row-wise, and writes element i of row r to result[r * n + i].
  double eps = 0;  // Of an rms_norm, whose y holds a weight for each column.

  // This variant's value of a parameter that the kernel sweeps.
  std::int64_t param(const char* name) const {
    for (const auto* one = parameters_; one != nullptr && one->name != nullptr; ++one) {
      if (std::strcmp(one->name, name) == 0) return one->value;
    }
    throw std::invalid_argument(std::string("the kernel has no sweep(\"") + name + "\", ...)");
  }
};

namespace detail {

// As the command line names it, or null if no kernel takes it.
template <class T>
inline constexpr const char* kKernelType =
    std::is_same_v<T, float>                                          ? "f32"
    : std::is_same_v<T, double>                                       ? "f64"
    : std::is_same_v<T, __half> || std::is_same_v<T, Half>            ? "f16"
    : std::is_same_v<T, __nv_bfloat16> || std::is_same_v<T, BFloat16> ? "bf16"
                                                                      : nullptr;
// On Arm, GCC before 13 has _Float16 only in C.
#if defined(__FLT16_MAX__) && !defined(__CUDACC__) && \
    (defined(__x86_64__) || defined(__clang__) || __GNUC__ >= 13)
template <>
inline constexpr const char* kKernelType<_Float16> = "f16";
#endif

using UntypedCall = KernelCall<void, void>;

template <class T, class R>
void call_typed(void (*launch)(), const UntypedCall& c) {
  reinterpret_cast<void (*)(const KernelCall<T, R>&)>(launch)({static_cast<const T*>(c.x),
                                                               static_cast<const T*>(c.y),
                                                               c.n,
                                                               c.incx,
                                                               c.incy,
                                                               static_cast<R*>(c.result),
                                                               c.scratch,
                                                               c.stream,
                                                               c.threads,
                                                               c.rows,
                                                               c.ldx,
                                                               c.ldy,
                                                               c.parameters_,
                                                               c.index,
                                                               c.starts,
                                                               c.outputs,
                                                               c.columns,
                                                               c.base,
                                                               c.ddof,
                                                               c.eps});
}

// What dotbench reads from a compiled file. It is always compiled against this very header.
struct KernelEntry {
  const char* name = nullptr;
  const char* op = "dot";
  const char* type = nullptr;
  const char* result_type = nullptr;
  void (*launch)() = nullptr;
  void (*call)(void (*launch)(), const UntypedCall&) = nullptr;
  std::int64_t min_length = 1;
  std::int64_t max_length = INT32_MAX;
  std::int64_t length_multiple = 1;
  std::int64_t alignment = 1;
  std::size_t scratch_bytes = 0;
  std::size_t (*scratch_bytes_for)(std::int64_t n) = nullptr;
  std::size_t (*scratch_bytes_for_rows)(std::int64_t n, std::int64_t rows) = nullptr;
  std::size_t scratch_bytes_per_result = 0;
  bool zeroed_scratch = false;
  bool cleared_result = false;
  bool strided = false;
  bool row_wise = false;
  bool shared_y = false;
  bool with_y = false;
  bool any_base = false;
  bool wide_indices = false;  // Only a Python kernel takes them.
  bool repeatable = false;
  bool batch_invariant = false;
  bool twice_precision = false;
  bool unscaled = false;
  int input_bits = 53;
  int accumulator_bits = 53;
  // In the order of sweep()'s calls and values. No library type, whose layout flags can change.
  struct Choice {
    KernelParameter parameter;
    Choice* next;
  };
  Choice* choices = nullptr;
  KernelEntry* next = nullptr;
};

template <class Node>
void append(Node*& first, Node* last) {
  Node** link = &first;
  while (*link != nullptr) link = &(*link)->next;
  *link = last;
}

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
  template <class T, class R>
  KernelOptions(const char* name, void (*launch)(const KernelCall<T, R>&))
      : entry_(new detail::KernelEntry) {
    static_assert(detail::kKernelType<T> != nullptr,
                  "a kernel takes a KernelCall of float, double, __half or __nv_bfloat16");
    static_assert(std::is_same_v<KernelCall<T, R>, KernelCall<T>> || std::is_same_v<T, R>,
                  "the result has the type of the elements, or is a float for 16-bit ones");
    entry_->name = name;
    entry_->type = detail::kKernelType<T>;
    entry_->result_type = detail::kKernelType<R>;
    entry_->launch = reinterpret_cast<void (*)()>(launch);
    entry_->call = detail::call_typed<T, R>;
    detail::append(detail::this_kernel_file.first, entry_);
  }

  // What it computes: "dot", which is the default, or another name of --op, such as "sum".
  KernelOptions op(const char* name) const { return with(entry_->op, name); }
  // It gives a result for each row of a matrix. The rows are dense unless it is strided().
  KernelOptions row_wise() const { return with(entry_->row_wise, true); }
  // It is row-wise, and one y serves every row: a matrix times a vector.
  KernelOptions shared_y() const { return row_wise().with(entry_->shared_y, true); }
  // The terms of its scatter or its segments are x[i] * y[i].
  KernelOptions with_y() const { return with(entry_->with_y, true); }
  // It follows `base`, which may be 0 or 1.
  KernelOptions any_base() const { return with(entry_->any_base, true); }
  // One variant for each value, and for each combination of several sweeps. See KernelCall::param.
  KernelOptions sweep(const char* name, std::initializer_list<std::int64_t> values) const {
    for (const std::int64_t value : values) {
      detail::append(entry_->choices, new detail::KernelEntry::Choice{{name, value}, nullptr});
    }
    return *this;
  }
  // The lengths that it takes: by default from 1 to the largest int.
  KernelOptions min_length(std::int64_t n) const { return with(entry_->min_length, n); }
  KernelOptions max_length(std::int64_t n) const { return with(entry_->max_length, n); }
  KernelOptions length_multiple(std::int64_t n) const { return with(entry_->length_multiple, n); }
  // x, y and each of their rows start at a multiple of that many bytes.
  KernelOptions aligned(std::int64_t bytes) const { return with(entry_->alignment, bytes); }
  // It follows incx, incy, ldx and ldy, which may be negative or zero.
  KernelOptions strided() const { return with(entry_->strided, true); }
  // The result is set to zero before each launch. That counts in the kernel's time.
  KernelOptions cleared_result() const { return with(entry_->cleared_result, true); }
  // A fixed amount of scratch, or an amount for each length.
  KernelOptions scratch(std::size_t bytes) const { return with(entry_->scratch_bytes, bytes); }
  KernelOptions scratch_for(std::size_t (*bytes)(std::int64_t n)) const {
    return with(entry_->scratch_bytes_for, bytes);
  }
  KernelOptions scratch_for_rows(std::size_t (*bytes)(std::int64_t n, std::int64_t rows)) const {
    return with(entry_->scratch_bytes_for_rows, bytes);
  }
  // So many more bytes for each number of the result.
  KernelOptions scratch_per_result(std::size_t bytes) const {
    return with(entry_->scratch_bytes_per_result, bytes);
  }
  // The scratch is zero before the first call, and each later call finds what the last one left.
  KernelOptions zeroed_scratch() const { return with(entry_->zeroed_scratch, true); }
  // It gives the same bits on every run.
  KernelOptions repeatable() const { return with(entry_->repeatable, true); }
  // A row's bits do not depend on how many rows there are.
  KernelOptions batch_invariant() const { return with(entry_->batch_invariant, true); }
  // It is as accurate as a sum in twice the precision, as Dot2 is.
  KernelOptions twice_precision() const { return with(entry_->twice_precision, true); }
  // Its norm squares the elements as they are, so it is not tried where squares leave the range.
  KernelOptions unscaled() const { return with(entry_->unscaled, true); }
  // It keeps only so many significant bits of each input, or of its products and sums: 11 for TF32
  // and half, and 8 for bfloat16. It is then held to that, and marked wherever it is shown.
  KernelOptions input_bits(int bits) const { return with(entry_->input_bits, bits); }
  KernelOptions accumulator_bits(int bits) const { return with(entry_->accumulator_bits, bits); }

 protected:
  const detail::KernelEntry* entry() const { return entry_; }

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

// DOTBENCH_KERNEL(name, launch), followed by any of KernelOptions' calls. Use one name again to
// give a variant another type or operation.
#define DOTBENCH_KERNEL(...)                                                                    \
  [[maybe_unused]] static const ::dotbench::KernelOptions DOTBENCH_DETAIL_UNIQUE(__COUNTER__) = \
      ::dotbench::KernelOptions(__VA_ARGS__)

#ifdef __CUDACC__
#include "dotbench/block_sums.cuh"
#endif
