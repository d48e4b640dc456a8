#include "judge/special_inputs.hpp"

#include <algorithm>
#include <cmath>

#include "judge/judged_operation.hpp"

namespace dotbench::bench {

SpecialInput with_ends(const char* name, std::optional<double> first, std::optional<double> last,
                       const char* cause) {
  return {name, {2, 5, 517}, cause, 1, [=](std::vector<double>& x) {
            for (std::size_t i = 2; i < x.size(); i += 3) x[i] = 2;
            if (last) x.back() = *last;
            if (first) x.front() = *first;
          }};
}

SpecialInput all_of_value(const char* name, double value, const char* cause) {
  return {name, {3, 517}, cause, value, [](std::vector<double>& /*x*/) {}};
}

SpecialInput one_among(const char* name, double middle, double others, const char* cause) {
  return {name, {3, 517}, cause, 1, [=](std::vector<double>& x) {
            std::fill(x.begin(), x.end(), others);
            x[x.size() / 2] = middle;
          }};
}

SpecialInput far_from_zero(const char* name, Type type, const char* cause) {
  const int exponent =
      std::min(format_of(type).precision - 1, format_of(natural_scalar(type)).precision / 2 + 1);
  const double far = std::ldexp(1.0, exponent) + 5;
  return {name, {3, 8, 100}, cause, far, [](std::vector<double>& x) {
            for (std::size_t i = 0; i < x.size(); ++i) x[i] += static_cast<double>(i * i % 5);
          }};
}

std::vector<SpecialInput> usual_inputs(const Operation& op, Type type,
                                       const std::vector<SpecialInput>& own) {
  const char* nan_cause =
      "NaN is lost, or never ends a loop: a CAS loop must compare bits, as NaN equals nothing";
  std::vector<SpecialInput> inputs = {
      with_ends("nan-first", NAN, {}, nan_cause), with_ends("nan-last", {}, NAN, nan_cause),
      one_among("nan-among-zeros", NAN, 0,
                "NaN is lost among zeros, as when a search for the largest element passes over it"),
      one_among("zeros", 0, 0, "zeros are mishandled, as by a division by the largest element"),
      one_among("negative", -4, -1, "it assumes that some element is positive")};
  inputs.insert(inputs.end(), own.begin(), own.end());
  if (parts_of(type) == 2) return inputs;  // Complex infinities have no one right product.
  const char* cause =
      "infinity is mishandled, as when a compensation computes inf - inf or a scaling inf / inf";
  inputs.insert(inputs.end(), {with_ends("infinity-first", HUGE_VAL, {}, cause),
                               with_ends("infinity-last", {}, -HUGE_VAL, cause),
                               one_among("infinity-among-zeros", HUGE_VAL, 0, cause),
                               with_ends("opposite-infinities", HUGE_VAL, -HUGE_VAL,
                                         op.has_signed_terms ? nan_cause : cause)});
  if (type != Type::f32 && type != Type::f64) return inputs;
  const double factor = type == Type::f32 ? 0x1.8p-71 : 0x1.8p-530;
  inputs.push_back(all_of_value("subnormals", op.reads_y ? factor : factor * factor,
                                "subnormal numbers are flushed to zero"));
  return inputs;
}

std::vector<SpecialInput> JudgedOperation::special_inputs(Type type) const {
  return usual_inputs(*this, type, {});
}

}  // namespace dotbench::bench
