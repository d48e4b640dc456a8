// Everything about a row of the results but its variant. Each member has a flag.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "model/problem.hpp"

namespace dotbench::bench {

// The CPU would take most of a suite's time on the cases that say least about it.
enum class OnCpu : std::uint8_t { always, without_gpu, never };

struct Case {
  Op op = kDefaultOp;
  Type type = Type::f32;

  // Vectors of n elements, `batch` rows of n, or square matrices of that side.
  Index n = 0;
  Index batch = 1;
  Index incx = 1;
  Index incy = 1;
  // Each has one entry for both operands, or one for each. Shapes take the place of the four above.
  std::vector<Index> offsets;
  std::vector<Shape> shapes;
  std::vector<Order> orders;
  std::vector<Slice> slices;
  AxisList axes;
  Index ddof = 0;

  IndexArray index;
  // Of the ragged operations. A pattern from a file takes the place of the other three.
  std::optional<Index> outputs;
  Arrangement lengths = Arrangement::equal;
  Arrangement matrix = Arrangement::five_point;
  SharedPattern pattern;

  Recipe recipe;
  double eps = kUsualEps;

  // The user's files, which take the place of all but `op` and `type` above.
  std::shared_ptr<const Problem> stored;
  std::string files;

  Cache cache = Cache::cold;
  TimingMode timing = TimingMode::call;
  ResultOn result_on = ResultOn::device;
  std::optional<LaunchShape> launch;
  std::optional<int> threads;  // Only where the user chose.

  OnCpu on_cpu = OnCpu::always;
};

// Validated. Throws UsageError.
Problem problem_of(const Case& c);

using Parameter = std::variant<std::string, Index, double>;
using Parameters = std::vector<std::pair<std::string, Parameter>>;

// Those that apply to this case, as the result file states them.
Parameters parameters_of(const Case& c);

// Such as dot/f32/n=1024/uniform/cold. It leaves out the parameters that have their usual value.
std::string case_id(const Case& c);

// The same without the length, so that cases which differ only in that share it.
std::string family_id(const Case& c);

}  // namespace dotbench::bench
