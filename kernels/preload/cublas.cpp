// The routines of cuBLAS. They carry no symbol version, so they stand in for those of any release.
// Whatever we cannot do, wrong arguments included, goes to cuBLAS, which gives its own status.
#include "infinity.hpp"
#include "originals.hpp"
#include "process.hpp"

namespace dotbench::preload {
namespace {

// From cuBLAS's headers, which a build without CUDA lacks.
using Handle = void*;
using Status = int;
constexpr Status kSuccess = 0;
constexpr int kHostPointerMode = 0;

constexpr int kNoType = 0;

int from_cuda(int cuda_data_type) {
  switch (cuda_data_type) {
    case 0:
      return DOTBENCH_F32;
    case 1:
      return DOTBENCH_F64;
    case 2:
      return DOTBENCH_F16;
    case 4:
      return DOTBENCH_C64;
    case 5:
      return DOTBENCH_C128;
    case 14:
      return DOTBENCH_BF16;
    default:
      return kNoType;
  }
}

bool is_16_bit(int type) { return type == DOTBENCH_F16 || type == DOTBENCH_BF16; }

int result_type_of(int operation, int type) {
  if (is_dot(operation)) return type;
  return type == DOTBENCH_C64 ? DOTBENCH_F32 : type == DOTBENCH_C128 ? DOTBENCH_F64 : type;
}

// The result's type, if cuBLAS's manual lists these types of an Ex form. It has no AsumEx, of which
// we take only the plainest.
int listed_result_type(int operation, int x, int y, int result, int execution) {
  const int type = from_cuda(x), wanted = result_type_of(operation, type);
  const bool listed = x == y && from_cuda(result) == wanted &&
                      from_cuda(execution) == (is_16_bit(type) ? DOTBENCH_F32 : wanted) &&
                      (operation != DOTBENCH_ASUM || type == DOTBENCH_F32 || type == DOTBENCH_F64);
  return listed ? wanted : kNoType;
}

template <class Int>
int position_type(int type) {
  if (type == kNoType || is_16_bit(type)) return kNoType;
  return sizeof(Int) == 4 ? DOTBENCH_I32 : DOTBENCH_I64;
}

Convention library_of(const Routine& /*routine*/, void* function) {
  return {0, symbol_beside(function, "cublasGetStream_v2"),
          symbol_beside(function, "cublasGetPointerMode_v2")};
}

bool is_infinite_or_nan(const void* result, int type) {
  const int parts = type == DOTBENCH_C64 || type == DOTBENCH_C128 ? 2 : 1;
  switch (type) {
    case DOTBENCH_F16:
      return beyond_infinity<std::int16_t>(0x7c00, result, parts) >= 0;
    case DOTBENCH_BF16:
      return beyond_infinity<std::int16_t>(0x7f80, result, parts) >= 0;
    case DOTBENCH_F32:
    case DOTBENCH_C64:
      return beyond_infinity(kFloatInfinity, result, parts) >= 0;
    case DOTBENCH_F64:
    case DOTBENCH_C128:
      return beyond_infinity(kDoubleInfinity, result, parts) >= 0;
    default:
      return false;
  }
}

Outcome serve(const Convention& library, Handle handle, c::CublasCall& call) {
  const auto get_stream = reinterpret_cast<Status (*)(Handle, void**)>(library.get_stream);
  const auto get_mode = reinterpret_cast<Status (*)(Handle, int*)>(library.get_pointer_mode);
  if (get_stream == nullptr || get_mode == nullptr) return kConvention;
  int mode = 0;
  if (handle == nullptr || get_stream(handle, &call.stream) != kSuccess ||
      get_mode(handle, &mode) != kSuccess) {
    return kHandle;
  }
  call.result_on_host = mode == kHostPointerMode;
  if (call.result_type == kNoType) return kTypes;
  if (const Outcome edge = edge_case(call.blas)) return edge;
  if (const Outcome failure = serve_on_gpu(call)) return failure;
  // cuBLAS's norm of an infinity and a NaN is the one in float, and the other in double.
  if (call.result_on_host && is_infinite_or_nan(call.result, call.result_type)) return kNotFinite;
  return std::nullopt;
}

// The `rest` are the routine's arguments after the handle.
template <class... Rest>
Status intercept(const Routine& routine, const void* call_site, const BlasCall& blas, void* result,
                 int result_type, Handle handle, Rest... rest) {
  const auto [function, convention] = original_of(routine, call_site);
  c::CublasCall call{blas, result, result_type, false, false, nullptr};
  const Outcome outcome = serve(convention, handle, call);
  count(routine.name, blas, call.result_on_host ? Place::gpu_to_host : Place::gpu, outcome);
  if (!outcome) return kSuccess;
  return reinterpret_cast<Status (*)(Handle, Rest...)>(function)(handle, rest...);
}

}  // namespace

#define DOTBENCH_BODY(name, operation, type, y, incy, result_type, ...)                         \
  {                                                                                             \
    static constexpr Routine kRoutine{#name, library_of};                                       \
    return intercept(kRoutine, __builtin_return_address(0),                                     \
                     {operation, type, n, x, incx, y, incy}, result, result_type, handle, n, x, \
                     __VA_ARGS__);                                                              \
  }

#define DOTBENCH_DOT_FORM(name, Int, operation, type)                                       \
  DOTBENCH_EXPORT Status name(Handle handle, Int n, const void* x, Int incx, const void* y, \
                              Int incy, void* result)                                       \
      DOTBENCH_BODY(name, operation, type, y, incy, type, incx, y, incy, result)

#define DOTBENCH_VECTOR_FORM(name, Int, operation, type)                                   \
  DOTBENCH_EXPORT Status name(Handle handle, Int n, const void* x, Int incx, void* result) \
      DOTBENCH_BODY(name, operation, type, nullptr, 0,                                     \
                    (operation) == DOTBENCH_IAMAX ? position_type<Int>(type)               \
                                                  : result_type_of(operation, type),       \
                    incx, result)

#define DOTBENCH_DOT_EX_FORM(name, Int, operation)                                                 \
  DOTBENCH_EXPORT Status name(Handle handle, Int n, const void* x, int x_type, Int incx,           \
                              const void* y, int y_type, Int incy, void* result, int result_type,  \
                              int execution)                                                       \
      DOTBENCH_BODY(name, operation, from_cuda(x_type), y, incy,                                   \
                    listed_result_type(operation, x_type, y_type, result_type, execution), x_type, \
                    incx, y, y_type, incy, result, result_type, execution)

#define DOTBENCH_NORM_EX_FORM(name, Int, operation)                                                \
  DOTBENCH_EXPORT Status name(Handle handle, Int n, const void* x, int x_type, Int incx,           \
                              void* result, int result_type, int execution)                        \
      DOTBENCH_BODY(name, operation, from_cuda(x_type), nullptr, 0,                                \
                    listed_result_type(operation, x_type, x_type, result_type, execution), x_type, \
                    incx, result, result_type, execution)

#define DOTBENCH_SEARCH_EX_FORM(name, Int, operation)                                    \
  DOTBENCH_EXPORT Status name(Handle handle, Int n, const void* x, int x_type, Int incx, \
                              void* result)                                              \
      DOTBENCH_BODY(name, operation, from_cuda(x_type), nullptr, 0,                      \
                    position_type<Int>(from_cuda(x_type)), x_type, incx, result)

#define DOTBENCH_BOTH_WIDTHS(form, name, ...)             \
  DOTBENCH_##form##_FORM(name, std::int32_t, __VA_ARGS__) \
      DOTBENCH_##form##_FORM(name##_64, std::int64_t, __VA_ARGS__)

DOTBENCH_BOTH_WIDTHS(DOT, cublasSdot_v2, DOTBENCH_DOT, DOTBENCH_F32)
DOTBENCH_BOTH_WIDTHS(DOT, cublasDdot_v2, DOTBENCH_DOT, DOTBENCH_F64)
DOTBENCH_BOTH_WIDTHS(DOT, cublasCdotu_v2, DOTBENCH_DOT, DOTBENCH_C64)
DOTBENCH_BOTH_WIDTHS(DOT, cublasCdotc_v2, DOTBENCH_DOTC, DOTBENCH_C64)
DOTBENCH_BOTH_WIDTHS(DOT, cublasZdotu_v2, DOTBENCH_DOT, DOTBENCH_C128)
DOTBENCH_BOTH_WIDTHS(DOT, cublasZdotc_v2, DOTBENCH_DOTC, DOTBENCH_C128)
DOTBENCH_BOTH_WIDTHS(VECTOR, cublasSnrm2_v2, DOTBENCH_NRM2, DOTBENCH_F32)
DOTBENCH_BOTH_WIDTHS(VECTOR, cublasDnrm2_v2, DOTBENCH_NRM2, DOTBENCH_F64)
DOTBENCH_BOTH_WIDTHS(VECTOR, cublasScnrm2_v2, DOTBENCH_NRM2, DOTBENCH_C64)
DOTBENCH_BOTH_WIDTHS(VECTOR, cublasDznrm2_v2, DOTBENCH_NRM2, DOTBENCH_C128)
DOTBENCH_BOTH_WIDTHS(VECTOR, cublasSasum_v2, DOTBENCH_ASUM, DOTBENCH_F32)
DOTBENCH_BOTH_WIDTHS(VECTOR, cublasDasum_v2, DOTBENCH_ASUM, DOTBENCH_F64)
DOTBENCH_BOTH_WIDTHS(VECTOR, cublasScasum_v2, DOTBENCH_ASUM, DOTBENCH_C64)
DOTBENCH_BOTH_WIDTHS(VECTOR, cublasDzasum_v2, DOTBENCH_ASUM, DOTBENCH_C128)
DOTBENCH_BOTH_WIDTHS(VECTOR, cublasIsamax_v2, DOTBENCH_IAMAX, DOTBENCH_F32)
DOTBENCH_BOTH_WIDTHS(VECTOR, cublasIdamax_v2, DOTBENCH_IAMAX, DOTBENCH_F64)
DOTBENCH_BOTH_WIDTHS(VECTOR, cublasIcamax_v2, DOTBENCH_IAMAX, DOTBENCH_C64)
DOTBENCH_BOTH_WIDTHS(VECTOR, cublasIzamax_v2, DOTBENCH_IAMAX, DOTBENCH_C128)
DOTBENCH_BOTH_WIDTHS(DOT_EX, cublasDotEx, DOTBENCH_DOT)
DOTBENCH_BOTH_WIDTHS(DOT_EX, cublasDotcEx, DOTBENCH_DOTC)
DOTBENCH_BOTH_WIDTHS(NORM_EX, cublasNrm2Ex, DOTBENCH_NRM2)
DOTBENCH_BOTH_WIDTHS(NORM_EX, cublasAsumEx, DOTBENCH_ASUM)
DOTBENCH_BOTH_WIDTHS(SEARCH_EX, cublasIamaxEx, DOTBENCH_IAMAX)

}  // namespace dotbench::preload
