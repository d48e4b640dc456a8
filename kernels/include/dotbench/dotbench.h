// The C interface of libdotbench.so: dots, sums and norms on the CPU and the GPU.
//
// Any thread may call it. A GPU call is queued on a stream, and can be captured in a graph.
#ifndef DOTBENCH_DOTBENCH_H
#define DOTBENCH_DOTBENCH_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// Statuses. After any but DOTBENCH_OK, dotbench_last_error() says what went wrong.
enum {
  DOTBENCH_OK = 0,
  DOTBENCH_BAD_ARGUMENT = 1,
  DOTBENCH_NO_CUDA = 2,  // The library was built for the CPU alone.
  DOTBENCH_CUDA_ERROR = 3,
  DOTBENCH_SYSTEM_ERROR = 4  // The host ran out of memory or threads.
};

// Types. A complex number is its two parts. An array that is aligned only to a part is copied
// first.
enum {
  DOTBENCH_F16 = 1,
  DOTBENCH_BF16 = 2,
  DOTBENCH_F32 = 3,
  DOTBENCH_F64 = 4,
  DOTBENCH_C64 = 5,
  DOTBENCH_C128 = 6,
  DOTBENCH_I32 = 7,  // The integers are only for indices and positions.
  DOTBENCH_I64 = 8
};

// Operations.
enum {
  DOTBENCH_DOT = 1,
  DOTBENCH_DOTC = 2,  // With x conjugated.
  DOTBENCH_SUM = 3,
  DOTBENCH_ASUM = 4,  // With |re| + |im| for a complex number.
  DOTBENCH_NRM2 = 5,
  DOTBENCH_IAMAX = 6,  // A position in a vector, counted from 1.
  DOTBENCH_IAMIN = 7,
  DOTBENCH_MEAN = 8,  // NaN of no elements.
  // These take real types, and cannot be exact.
  DOTBENCH_VAR = 9,
  DOTBENCH_COSINE = 10,  // 0 if x or y is zero throughout.
  DOTBENCH_SQDIST = 11
};

// The operation of a variance that divides by n - ddof, for ddof from 0 to DOTBENCH_MOST_DDOF.
#define DOTBENCH_VAR_DDOF(ddof) (DOTBENCH_VAR + 256 * (ddof))
enum { DOTBENCH_MOST_DDOF = 8388607 };

enum { DOTBENCH_CPU = 0, DOTBENCH_GPU = 1 };
enum { DOTBENCH_CURRENT_GPU = -1 };
enum { DOTBENCH_ALL_AXES = -1 };

// An array that the caller owns. `first` is its first logical element, so a negative stride walks
// down from there. `shape` and `strides` are on the host, hold `rank` numbers and count elements.
typedef struct dotbench_view {
  const void* first;
  int type;
  int rank;
  const int64_t* shape;
  const int64_t* strides;
} dotbench_view;

// All zero, or a null pointer, asks for a plain call on the CPU.
typedef struct dotbench_options {
  int exact;     // Not 0: the result is the exact one, rounded once.
  int device;    // DOTBENCH_CPU or DOTBENCH_GPU: where the elements and the results are.
  int threads;   // On the CPU, the most threads to use, or 0 for OpenMP's default.
  int gpu;       // CUDA's number for the GPU, or DOTBENCH_CURRENT_GPU.
  void* stream;  // A cudaStream_t of that GPU. Null is the legacy default stream.
} dotbench_options;

// Reduces the whole of x, or only its dimension `axis`. The results are then dense and row-major in
// the other dimensions. They have dotbench_result_type(), and must share no memory with an element.
// A dot, a cosine and a distance need a y of x's type and shape. For the others, y is null.
int dotbench_reduce(int operation, const dotbench_view* x, const dotbench_view* y, int axis,
                    void* results, const dotbench_options* options);

// The same for vectors as BLAS describes them. `x` and `y` are the lowest addresses, so with a
// negative increment the first element is the last in memory. There are no elements if n <= 0, nor
// for DOTBENCH_ASUM, _IAMAX and _IAMIN if incx <= 0. Only the operations that need a y read it and
// incy. On the CPU, nothing needs to be aligned.
int dotbench_blas(int operation, int type, int64_t n, const void* x, int64_t incx, const void* y,
                  int64_t incy, void* result, const dotbench_options* options);

// The sum of x[i] * y[index[i] - base] over three vectors, where `base` is 0 or 1. An index out of
// range is not followed. The CPU call fails. On the GPU the result is NaN, and dotbench_wait fails.
int dotbench_gather(const dotbench_view* x, const dotbench_view* y, const dotbench_view* index,
                    int base, void* result, const dotbench_options* options);

// Device memory for one of the three calls below. It holds nothing from one call to the next. Given
// a null pointer in its place, a GPU call uses cudaMallocAsync. The CPU ignores it.
typedef struct dotbench_workspace {
  void* memory;
  int64_t bytes;
} dotbench_workspace;

// Enough for any such call of up to this size, or -1 if there can be no such call.
int64_t dotbench_workspace_bytes(int64_t terms, int64_t outputs, int64_t width);

// In these three, x is real, and a vector or a matrix whose rows are the terms. y is null, or has
// x's type and shape and multiplies it. The results are dense rows, and share no memory with an
// input. `base` is 0 or 1. An index out of range, or starts that are not sorted, fail a CPU call
// before it writes. On the GPU every result is then NaN, and dotbench_wait fails.

// Adds term i to result index[i] - base, from zero. A plain GPU call does not repeat its bits.
int dotbench_scatter_add(const dotbench_view* x, const dotbench_view* y, const dotbench_view* index,
                         int base, void* results, int64_t outputs,
                         const dotbench_workspace* workspace, const dotbench_options* options);

// Result j is the sum of the terms from starts[j] - base up to starts[j + 1] - base.
int dotbench_segment_sum(const dotbench_view* x, const dotbench_view* y,
                         const dotbench_view* starts, int base, void* results,
                         const dotbench_workspace* workspace, const dotbench_options* options);

// A matrix in compressed sparse rows, times x.
int dotbench_spmv(const dotbench_view* values, const dotbench_view* columns,
                  const dotbench_view* starts, int base, const dotbench_view* x, void* results,
                  const dotbench_workspace* workspace, const dotbench_options* options);

// Waits for the stream, and reports what went wrong in its calls since the last wait.
int dotbench_wait(const dotbench_options* options);

// The type of the operation's results on elements of `type`, or 0 if there is no such operation.
int dotbench_result_type(int operation, int type);

// The message of this thread's last failed call. It lasts until the next one fails.
const char* dotbench_last_error(void);

#ifdef __cplusplus
}
#endif

#endif
