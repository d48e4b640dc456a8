// What the CPU and the GPU program both compute on, and how they print it.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstdio>
#include <vector>

#ifdef __CUDACC__
#include <dotbench/gpu.cuh>
#else
#include <dotbench/cpu.hpp>
#endif

struct Inputs {
  float counting[6] = {1, 2, 3, 4, 5, 6};
  float searched[5] = {NAN, 2, -7, 1, 7};
  double cancelling[3] = {1e100, 3, -1e100};
  double ones[3] = {1, 1, 1};
  dotbench::Half halves[2] = {{0x3e00}, {0x4000}};  // 1.5 and 2
  dotbench::BFloat16 brains[2] = {{0x3fc0}, {0x4000}};
  dotbench::Complex<float> singles[2] = {{1, 2}, {3, 4}};
  dotbench::Complex<double> doubles[2] = {{1, 2}, {3, 4}};
  std::int32_t from_one[2] = {5, 4};
  std::int64_t from_zero[2] = {4, 3};
};

template <class T>
void print(const char* name, const std::vector<T>& values) {
  std::printf("%s", name);
  for (const T value : values) std::printf(" %.17g", static_cast<double>(value));
  std::printf("\n");
}

template <class T>
void print(const char* name, dotbench::Complex<T> value) {
  print(name, std::vector{value.re, value.im});
}

template <class T>
void print(const char* name, T value) {
  print(name, std::vector{value});
}

template <class Call>
void print_refusal(const char* name, const Call& call) {
  try {
    call();
    std::printf("%s: accepted\n", name);
  } catch (const dotbench::LayoutError&) {
    std::printf("%s: LayoutError\n", name);
  }
}

// As MPI_SUM would.
inline double merged(dotbench::ExactSum<double> sum, const dotbench::ExactSum<double>& other) {
  for (int word = 0; word < sum.kWords; ++word) sum.words[word] += other.words[word];
  return sum.round();
}
