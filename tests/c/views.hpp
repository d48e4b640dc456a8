// Views for the tests of the C interface.
#pragma once

#include <dotbench/dotbench.h>

#include <cstdint>
#include <vector>

// Owns the shape and the strides that a dotbench_view points to.
class TestView {
 public:
  TestView(const void* first, int type, std::vector<std::int64_t> shape,
           std::vector<std::int64_t> strides)
      : shape_(std::move(shape)),
        strides_(std::move(strides)),
        view_{first, type, static_cast<int>(shape_.size()), shape_.data(), strides_.data()} {}
  TestView(const TestView&) = delete;

  operator const dotbench_view*() const { return &view_; }

 private:
  std::vector<std::int64_t> shape_, strides_;
  dotbench_view view_;
};

inline TestView doubles(const double* first, std::int64_t length, std::int64_t stride = 1) {
  return {first, DOTBENCH_F64, {length}, {stride}};
}
