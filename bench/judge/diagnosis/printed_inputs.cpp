#include "judge/diagnosis/printed_inputs.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "support/text.hpp"

namespace dotbench::bench {
namespace diagnosis {
namespace {

// Such as 3.0 and 0.25. Rounding seldom leaves nothing but these.
bool are_short_in_binary(const Problem& problem, Side side, int decimals) {
  const ElementReader elements(problem, side);
  for (Index i = 0; i < array_of(problem, side).layout.size(); ++i) {
    for (const double part : {elements[i].re, elements[i].im}) {
      if (step_of(part) < std::ldexp(1.0, -decimals)) return false;
    }
  }
  return decimals >= 0;
}

}  // namespace

PrintedInputs::PrintedInputs(const RightAnswer& answer) : answer(answer) {
  for (const Side side : {Side::x, Side::y}) {
    const files::PrintedDigits& digits = answer.origins[side == Side::y ? 1 : 0].digits;
    if (!digits.look_rounded() || are_short_in_binary(answer.problem, side, digits.decimals()))
      continue;
    digits_[side == Side::y ? 1 : 0] = digits;
  }
}

std::string PrintedInputs::describe() const {
  Words ways;
  for (const auto& digits : digits_) {
    if (!digits) continue;
    const bool fixed = digits->has_fixed_decimals() && digits->decimals() > 0;
    const int count = fixed ? digits->decimals() : digits->significant();
    ways.push_back(
        fmt::format("{} {}{}", count, fixed ? "decimal" : "digit", count == 1 ? "" : "s"));
  }
  if (ways.front() == ways.back()) ways.resize(1);
  return "the inputs were printed with " + listed(ways);
}

Complex<double> PrintedInputs::largest(Side side, Complex<double> element) const {
  const auto& digits = digits_[side == Side::y ? 1 : 0];
  const auto enlarged = [&](double part) {
    const double slack = digits && std::isfinite(part) ? digits->slack(part) : 0;
    // Enough digits tell which number of the type it was.
    const bool is_known = 2 * slack < ulp_of(part, format_of(answer.problem.type));
    return std::fabs(part) + (is_known ? 0 : slack);
  };
  return {enlarged(element.re), enlarged(element.im)};
}

Claim PrintedInputs::loosen(Claim claim) const {
  for (std::size_t entry = 0; entry < claim.size(); ++entry)
    claim[entry].slack +=
        judged(answer.problem.op).reach_of_lost_digits(*this, static_cast<Index>(entry));
  return claim;
}

}  // namespace diagnosis

// The terms' errors mostly cancel, so the worst case would hide real bugs in a long sum. But a
// constant with many digits, such as 0.333333, is wrong by the same amount each time.
double JudgedOperation::reach_of_lost_digits(const diagnosis::PrintedInputs& inputs,
                                             Index entry) const {
  constexpr long double kDeviations = 2.5;  // Of the largest errors: over 4 of evenly spread ones.
  const Problem& problem = inputs.answer.problem;
  const ElementReader x(problem, Side::x);
  const ElementReader y(problem, second_side(problem));
  const int parts = result_parts(parts_of(problem.type));
  const auto size_of_term = [&](Complex<double> a, Complex<double> b) {
    long double size = 0;
    for (const auto& [part, p, q] : products(parts_of(problem.type), a, b)) {
      if (part == entry % parts) size += std::fabs(static_cast<long double>(p) * q);
    }
    return size;
  };
  long double worst = 0;
  long double squares = 0;
  long double leaning = 0;
  long double previous = 0;
  for (Index k = 0, length = extent_of(problem).length_of(entry / parts); k < length; ++k) {
    const TermPositions at = term(problem, entry / parts, k);
    const long double size = size_of_term(x[at.x], y[at.y]);
    const long double error = size_of_term(inputs.largest(Side::x, x[at.x]),
                                           inputs.largest(second_side(problem), y[at.y])) -
                              size;
    worst += error;
    squares += error * error;
    if (size == previous && error < size / 1000) leaning += error;
    previous = size;
  }
  const long double of_sum = std::min(worst, kDeviations * std::sqrt(squares) + leaning);
  const long double reach = inputs.answer.finish->reach(inputs.answer.exact[entry], of_sum);
  return std::isfinite(reach) ? static_cast<double>(reach) : 0;
}

}  // namespace dotbench::bench
