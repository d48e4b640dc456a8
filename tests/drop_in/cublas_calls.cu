// What cuBLAS's manual promises of its reductions. test_cublas.py runs this alone, which checks the
// tests, and under `dotbench with`. The suite Exact passes only with --exact.
#include <cublas_v2.h>
#include <cuda.h>
#include <dlfcn.h>
#include <gtest/gtest.h>

#include <atomic>
#include <chrono>
#include <cmath>
#include <complex>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <memory>
#include <random>
#include <thread>
#include <vector>

#define OK(call) EXPECT_EQ(static_cast<int>(call), 0)

namespace {

using Wide = std::complex<double>;
constexpr cublasPointerMode_t kModes[] = {CUBLAS_POINTER_MODE_HOST, CUBLAS_POINTER_MODE_DEVICE};

template <class T>
std::shared_ptr<T> on_gpu(const std::vector<T>& values) {
  T* memory = nullptr;
  OK(cudaMalloc(&memory, values.size() * sizeof(T)));
  OK(cudaMemcpy(memory, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice));
  OK(cudaDeviceSynchronize());
  return {memory, cudaFree};
}

template <class T>
T fetched(const T* memory) {
  T value{};
  OK(cudaDeviceSynchronize());
  OK(cudaMemcpy(&value, memory, sizeof value, cudaMemcpyDeviceToHost));
  return value;
}

template <class T>
T from(Wide value) {
  if constexpr (std::is_same_v<T, cuComplex>) {
    return make_cuComplex(value.real(), value.imag());
  } else if constexpr (std::is_same_v<T, cuDoubleComplex>) {
    return make_cuDoubleComplex(value.real(), value.imag());
  } else {
    return static_cast<T>(value.real());
  }
}
Wide wide(cuComplex value) { return {value.x, value.y}; }
Wide wide(cuDoubleComplex value) { return {value.x, value.y}; }
template <class T>
Wide wide(T value) {
  return static_cast<double>(value);
}

// Small whole numbers, so that any order of addition gives the same sum.
template <class T>
struct Vector {
  Vector(int n, int increment) {
    static std::mt19937 generator(17);
    std::uniform_int_distribution<int> small(-3, 3);
    std::vector<T> stored(1 + std::max(n - 1, 0) * std::abs(increment));
    for (T& value : stored) value = from<T>(Wide(small(generator), small(generator)));
    for (int i = 0; i < n; ++i) {
      elements.push_back(wide(stored[(increment < 0 ? n - 1 - i : i) * std::abs(increment)]));
    }
    memory = on_gpu(stored);
  }
  std::vector<Wide> elements;
  std::shared_ptr<T> memory;
};

struct Handle {
  Handle() { OK(cublasCreate(&handle)); }
  Handle(const Handle&) = delete;
  ~Handle() { OK(cublasDestroy(handle)); }
  operator cublasHandle_t() const { return handle; }

  // The result of `call`, which must write nothing beside it.
  template <class R, class Call>
  Wide result_of(cublasPointerMode_t mode, const Call& call) const {
    const R marker = from<R>({77, 77});
    std::vector<R> results(3, marker);
    OK(cublasSetPointerMode(handle, mode));
    if (mode == CUBLAS_POINTER_MODE_HOST) {
      OK(call(&results[1]));
    } else {
      const auto memory = on_gpu(results);
      OK(call(memory.get() + 1));
      for (int i = 0; i < 3; ++i) results[i] = fetched(memory.get() + i);
    }
    EXPECT_EQ(wide(results[0]), wide(marker));
    EXPECT_EQ(wide(results[2]), wide(marker));
    return wide(results[1]);
  }

  cublasHandle_t handle = nullptr;
};

template <class T, class Dot>
void check_dot(const Handle& handle, bool conjugate, const Dot& dot) {
  constexpr int kIncrements[][2] = {{1, 1}, {2, -3}, {-1, 1}, {-2, -1}, {0, 1}, {3, 0}};
  for (const int n : {-1, 0, 1, 37, 70001}) {
    for (const auto& increments : kIncrements) {
      const int incx = increments[0], incy = increments[1];
      const Vector<T> x(n, incx), y(n, incy);
      Wide sum = 0;
      for (int i = 0; i < n; ++i)
        sum += (conjugate ? conj(x.elements[i]) : x.elements[i]) * y.elements[i];
      for (const auto mode : kModes) {
        const auto call = [&](T* result) {
          return dot(handle, n, x.memory.get(), incx, y.memory.get(), incy, result);
        };
        EXPECT_EQ(handle.result_of<T>(mode, call), wide(from<T>(sum)))
            << n << " elements, increments " << incx << " and " << incy << ", mode " << mode;
      }
    }
  }
}

enum Kind { kAsum, kNrm2, kIamax };

template <class T, class R, class Reduce>
void check_vector(const Handle& handle, Kind kind, const Reduce& reduce) {
  for (const int n : {-1, 0, 1, 37, 70001}) {
    for (const int incx : {1, 3, 0, -1}) {
      const Vector<T> x(n, incx);
      double total = 0, largest = -1;
      for (int i = 0; i < n && incx > 0; ++i) {
        const double size = std::abs(x.elements[i].real()) + std::abs(x.elements[i].imag());
        if (kind != kIamax) total += kind == kAsum ? size : norm(x.elements[i]);
        if (kind == kIamax && size > largest) largest = size, total = i + 1;
      }
      const double expected = kind == kNrm2 ? std::sqrt(total) : total;
      const double tolerance = kind != kNrm2    ? 0
                               : sizeof(R) == 2 ? 0x1p-8
                               : sizeof(R) == 4 ? 1e-6
                                                : 1e-14;
      for (const auto mode : kModes) {
        const auto call = [&](R* result) {
          return reduce(handle, n, x.memory.get(), incx, result);
        };
        EXPECT_NEAR(handle.result_of<R>(mode, call).real(), expected, tolerance * expected)
            << n << " elements, increment " << incx << ", mode " << mode;
      }
    }
  }
}

template <class T, class R>
void check_ex_forms(cudaDataType type, cudaDataType real) {
  const Handle handle;
  const auto sum_type = [](cudaDataType of) { return sizeof(T) == 2 ? CUDA_R_32F : of; };
  const auto dot = [&](auto function) {
    return [=](cublasHandle_t h, int n, const T* x, int incx, const T* y, int incy, T* result) {
      return function(h, n, x, type, incx, y, type, incy, result, type, sum_type(type));
    };
  };
  const auto norm = [&](auto function) {
    return [=](cublasHandle_t h, int n, const T* x, int incx, R* result) {
      return function(h, n, x, type, incx, result, real, sum_type(real));
    };
  };
  const auto search = [&](auto function) {
    return [=](cublasHandle_t h, int n, const T* x, int incx, auto* result) {
      return function(h, n, x, type, incx, result);
    };
  };
  check_dot<T>(handle, false, dot(cublasDotEx));
  check_dot<T>(handle, false, dot(cublasDotEx_64));
  check_dot<T>(handle, true, dot(cublasDotcEx));
  check_dot<T>(handle, true, dot(cublasDotcEx_64));
  check_vector<T, R>(handle, kNrm2, norm(cublasNrm2Ex));
  check_vector<T, R>(handle, kNrm2, norm(cublasNrm2Ex_64));
  if (sizeof(T) == 2) return;
  check_vector<T, int>(handle, kIamax, search(cublasIamaxEx));
  check_vector<T, std::int64_t>(handle, kIamax, search(cublasIamaxEx_64));
  if (type != real) return;
  check_vector<T, R>(handle, kAsum, norm(cublasAsumEx));
  check_vector<T, R>(handle, kAsum, norm(cublasAsumEx_64));
}

#define CHECK_DOT(T, conjugate, name)    \
  check_dot<T>(handle, conjugate, name); \
  check_dot<T>(handle, conjugate, name##_64)
#define CHECK_VECTORS(T, R, asum, nrm2, iamax)  \
  check_vector<T, R>(handle, kAsum, asum);      \
  check_vector<T, R>(handle, kAsum, asum##_64); \
  check_vector<T, R>(handle, kNrm2, nrm2);      \
  check_vector<T, R>(handle, kNrm2, nrm2##_64); \
  check_vector<T, int>(handle, kIamax, iamax);  \
  check_vector<T, std::int64_t>(handle, kIamax, iamax##_64)

TEST(Values, OfTheTypedForms) {
  const Handle handle;
  CHECK_DOT(float, false, cublasSdot);
  CHECK_DOT(double, false, cublasDdot);
  CHECK_DOT(cuComplex, false, cublasCdotu);
  CHECK_DOT(cuComplex, true, cublasCdotc);
  CHECK_DOT(cuDoubleComplex, false, cublasZdotu);
  CHECK_DOT(cuDoubleComplex, true, cublasZdotc);
  CHECK_VECTORS(float, float, cublasSasum, cublasSnrm2, cublasIsamax);
  CHECK_VECTORS(double, double, cublasDasum, cublasDnrm2, cublasIdamax);
  CHECK_VECTORS(cuComplex, float, cublasScasum, cublasScnrm2, cublasIcamax);
  CHECK_VECTORS(cuDoubleComplex, double, cublasDzasum, cublasDznrm2, cublasIzamax);
}

TEST(Values, OfTheExForms) {
  check_ex_forms<__half, __half>(CUDA_R_16F, CUDA_R_16F);
  check_ex_forms<__nv_bfloat16, __nv_bfloat16>(CUDA_R_16BF, CUDA_R_16BF);
  check_ex_forms<float, float>(CUDA_R_32F, CUDA_R_32F);
  check_ex_forms<double, double>(CUDA_R_64F, CUDA_R_64F);
  check_ex_forms<cuComplex, float>(CUDA_C_32F, CUDA_R_32F);
  check_ex_forms<cuDoubleComplex, double>(CUDA_C_64F, CUDA_R_64F);
}

// 1, 2, 3, ...
// Prints what the searches and norms make of every short vector of a few special values, alone and
// amid zeros. test_cublas.py compares the two runs.
template <class Part, class Search, class Search64, class Norm>
void print_special_results(int parts, Search search, Search64 search64, Norm norm) {
  const Handle handle;
  const Part values[] = {0, 1, INFINITY, NAN};
  for (const int n : {2, 4, 5000}) {
    for (int choice = 0; choice < 256; ++choice) {
      std::vector<Part> x(std::max(n * parts, 4));
      const std::size_t places[] = {0, 1, x.size() - 2, x.size() - 1};
      for (int i = 0; i < 4; ++i) x[places[i]] = values[choice >> 2 * i & 3];
      const auto memory = on_gpu(x);
      const auto call = [&](auto routine) {
        return [&, routine](auto* result) { return routine(handle, n, memory.get(), result); };
      };
      const auto host = CUBLAS_POINTER_MODE_HOST, device = CUBLAS_POINTER_MODE_DEVICE;
      std::printf("special %d %d %d: %g %g %.3g\n", parts, n, choice,
                  handle.result_of<int>(device, call(search)).real(),
                  handle.result_of<std::int64_t>(host, call(search64)).real(),
                  std::abs(handle.result_of<Part>(host, call(norm)).real()));
    }
  }
}

#define WITH_ELEMENT(T, routine)                                    \
  [](cublasHandle_t handle, int n, const void* x, auto* result) {   \
    return routine(handle, n, static_cast<const T*>(x), 1, result); \
  }

TEST(Special, ValuesArePrinted) {
  print_special_results<float>(1, WITH_ELEMENT(float, cublasIsamax),
                               WITH_ELEMENT(float, cublasIsamax_64),
                               WITH_ELEMENT(float, cublasSnrm2));
  print_special_results<double>(2, WITH_ELEMENT(cuDoubleComplex, cublasIzamax),
                                WITH_ELEMENT(cuDoubleComplex, cublasIzamax_64),
                                WITH_ELEMENT(cuDoubleComplex, cublasDznrm2));
}

class Counting : public testing::Test {
 protected:
  static constexpr int kLength = 100'000;

  Counting() {
    std::vector<double> numbers(kLength);
    for (int i = 0; i < kLength; ++i) numbers[i] = i + 1;
    memory_ = on_gpu(numbers);
    x_ = memory_.get();
    OK(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking));
    OK(cublasSetStream(handle_, stream_));
  }
  ~Counting() override { OK(cudaStreamDestroy(stream_)); }

  Handle handle_;
  std::shared_ptr<double> memory_;
  double* x_ = nullptr;
  cudaStream_t stream_ = nullptr;
};
using Streams = Counting;
using Errors = Counting;

TEST_F(Streams, ACallFollowsItsStreamAndWaitsOnlyForAResultOnTheHost) {
  const auto result = on_gpu<double>({-1});
  OK(cublasSetPointerMode(handle_, CUBLAS_POINTER_MODE_DEVICE));
  OK(cublasDasum(handle_, kLength, x_, 1, result.get()));  // Loading a kernel may wait.
  OK(cudaMemsetAsync(x_, 0, sizeof(double), stream_));

  std::atomic<bool> open{false};
  const auto gate = [](void* flag) {
    for (int ms = 0; ms < 5000 && !*static_cast<std::atomic<bool>*>(flag); ++ms) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  };
  OK(cudaLaunchHostFunc(stream_, gate, &open));
  OK(cudaMemsetAsync(x_, 0, (kLength - 1) * sizeof(double), stream_));
  OK(cublasDasum(handle_, kLength, x_, 1, result.get()));
  EXPECT_EQ(cudaStreamQuery(stream_), cudaErrorNotReady);

  std::thread opener([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    open = true;
  });
  double on_host = -1;
  OK(cublasSetPointerMode(handle_, CUBLAS_POINTER_MODE_HOST));
  OK(cublasDasum(handle_, kLength, x_, 1, &on_host));
  opener.join();
  EXPECT_EQ(on_host, kLength);
  EXPECT_EQ(fetched(result.get()), kLength);
}

TEST_F(Streams, AGraphSeesNewValuesAtEachLaunch) {
  const auto sum = on_gpu<double>({-1});
  const auto position = on_gpu<int>({-1});
  OK(cublasSetPointerMode(handle_, CUBLAS_POINTER_MODE_DEVICE));
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  OK(cudaStreamBeginCapture(stream_, cudaStreamCaptureModeGlobal));
  OK(cublasDasum(handle_, kLength, x_, 1, sum.get()));
  OK(cublasIdamax(handle_, kLength, x_, 1, position.get()));
  OK(cudaStreamEndCapture(stream_, &graph));
  OK(cudaGraphInstantiate(&executable, graph, 0));
  EXPECT_EQ(fetched(sum.get()), -1);
  for (const int n : {kLength, 5000, 7}) {
    OK(cudaMemsetAsync(x_ + n, 0, (kLength - n) * sizeof(double), stream_));
    OK(cudaGraphLaunch(executable, stream_));
    EXPECT_EQ(fetched(sum.get()), n * (n + 1.0) / 2);
    EXPECT_EQ(fetched(position.get()), n);
  }
  OK(cudaGraphExecDestroy(executable));
  OK(cudaGraphDestroy(graph));
}

TEST_F(Streams, ThreadsShareAHandleOrHaveTheirOwn) {
  std::vector<std::thread> threads;
  for (int t = 0; t < 8; ++t) {
    threads.emplace_back([&, t] {
      const auto own = t % 2 == 0 ? nullptr : std::make_unique<Handle>();
      if (own) OK(cublasSetStream(*own, cudaStreamPerThread));
      for (int n = kLength - 100 * t, end = n - 100; n > end; --n) {
        double sum = 0;
        int position = 0;
        OK(cublasDasum(own ? *own : handle_, n, x_, 1, &sum));
        OK(cublasIdamax(own ? *own : handle_, n, x_, 1, &position));
        ASSERT_EQ(sum, n * (n + 1.0) / 2);
        ASSERT_EQ(position, n);
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
}

TEST_F(Errors, HaveTheStatusOfTheManual) {
  double result = 0;
  EXPECT_EQ(cublasDdot(nullptr, 3, x_, 1, x_, 1, &result), CUBLAS_STATUS_NOT_INITIALIZED);
  EXPECT_EQ(cublasDnrm2(handle_, 3, x_, 1, nullptr), CUBLAS_STATUS_INVALID_VALUE);
  EXPECT_EQ(cublasDotEx(handle_, 3, x_, CUDA_R_64F, 1, x_, CUDA_R_32F, 1, &result, CUDA_R_64F,
                        CUDA_R_64F),
            CUBLAS_STATUS_NOT_SUPPORTED);
}

TEST_F(Errors, AResultForTheHostCannotBeCaptured) {
  double result = 0;
  cudaGraph_t graph = nullptr;
  OK(cudaStreamBeginCapture(stream_, cudaStreamCaptureModeGlobal));
  EXPECT_NE(cublasDasum(handle_, kLength, x_, 1, &result), CUBLAS_STATUS_SUCCESS);
  EXPECT_NE(cudaStreamEndCapture(stream_, &graph), cudaSuccess);
}

double sum_in_current_context() {
  const Handle handle;
  const auto x = on_gpu(std::vector<double>(100'000, 1));
  double sum = 0;
  OK(cublasDasum(handle, 100'000, x.get(), 1, &sum));
  return sum;
}

TEST(Contexts, OfTheProgramsOwnAndAfterAReset) {
  EXPECT_EQ(sum_in_current_context(), 100'000);
  void* driver = dlopen("libcuda.so.1", RTLD_LAZY);
  CUcontext context = nullptr;
  OK(reinterpret_cast<int (*)(CUcontext*, int, int)>(dlsym(driver, "cuCtxCreate_v2"))(&context, 0,
                                                                                      0));
  EXPECT_EQ(sum_in_current_context(), 100'000);
  OK(reinterpret_cast<int (*)(CUcontext)>(dlsym(driver, "cuCtxDestroy_v2"))(context));
  EXPECT_EQ(sum_in_current_context(), 100'000);
  OK(cudaDeviceReset());
  EXPECT_EQ(sum_in_current_context(), 100'000);
}

// `half` is half a step of T at 1, and 2^-40 is too small for a float that holds 1 + half.
template <class T>
void check_single_rounding(cudaDataType type, double half) {
  const Handle handle;
  const auto padded = [](std::initializer_list<double> numbers) {
    std::vector<T> values(1000, T(0.0));
    int at = 0;
    for (const double number : numbers) values[130 * at++] = T(number);
    return on_gpu(values);
  };
  for (const auto mode : kModes) {
    const auto dot = [&](double sign, double halves, double nudge) {
      const auto x = padded({1, halves * half, nudge * 0x1p-20}),
                 y = padded({sign, sign, sign * 0x1p-20});
      return sign * handle
                        .result_of<T>(mode,
                                      [&](T* result) {
                                        return cublasDotEx(handle, 1000, x.get(), type, 1, y.get(),
                                                           type, 1, result, type, CUDA_R_32F);
                                      })
                        .real();
    };
    for (const double sign : {1, -1}) {
      EXPECT_EQ(dot(sign, 1, 1), 1 + 2 * half);
      EXPECT_EQ(dot(sign, 1, 0), 1);
      EXPECT_EQ(dot(sign, 3, 0), 1 + 4 * half);
      EXPECT_EQ(dot(sign, 3, -1), 1 + 2 * half);
    }
    // Without the last element, the squares add up to (1 + half)^2.
    const double root = std::sqrt(2 * half), other = std::sqrt(half);
    const bool is_whole = static_cast<double>(T(root)) == root;
    for (const double last : {0.0, 0x1p-20}) {
      const auto x = padded({1, is_whole ? root : other, is_whole ? 0 : other, half, last});
      const auto norm = [&](T* result) {
        return cublasNrm2Ex(handle, 1000, x.get(), type, 1, result, type, CUDA_R_32F);
      };
      EXPECT_EQ(handle.result_of<T>(mode, norm).real(), last == 0 ? 1 : 1 + 2 * half);
    }
  }
}

TEST(Exact, SixteenBitResultsAreRoundedOnce) {
  check_single_rounding<__half>(CUDA_R_16F, 0x1p-11);
  check_single_rounding<__nv_bfloat16>(CUDA_R_16BF, 0x1p-8);
}

}  // namespace
