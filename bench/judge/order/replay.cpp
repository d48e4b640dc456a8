#include <cmath>

#include "inputs/operands.hpp"
#include "judge/order/tree.hpp"

namespace dotbench::bench {
namespace {

// To nearest, ties to even. A float and a double keep their range too.
long double round_to_bits(long double value, int bits) {
  if (bits == format_of(Type::f32).precision) return static_cast<float>(value);
  if (bits == format_of(Type::f64).precision) return static_cast<double>(value);
  int exponent = 0;
  const long double fraction = std::frexp(value, &exponent);
  return std::ldexp(std::nearbyint(std::ldexp(fraction, bits)), exponent - bits);
}

long double kept_of_input(const Tree& tree, long double value) {
  if (tree.input_rounding == Tree::ties_to_even) return round_to_bits(value, tree.input_bits);
  int exponent = 0;
  const long double digits = std::ldexp(std::frexp(value, &exponent), tree.input_bits);
  return std::ldexp(
      tree.input_rounding == Tree::ties_away ? std::round(digits) : std::trunc(digits),
      exponent - tree.input_bits);
}

template <class Real>
bool are_all(long double x, long double y, long double z) {
  return static_cast<Real>(x) == x && static_cast<Real>(y) == y && static_cast<Real>(z) == z;
}

// x * y + z. Going through long double would round twice, so that is left for mixed formats.
long double multiply_add(long double x, long double y, long double z, int bits) {
  if (bits == format_of(Type::f32).precision && are_all<float>(x, y, z)) {
    return std::fma(static_cast<float>(x), static_cast<float>(y), static_cast<float>(z));
  }
  if (bits == format_of(Type::f64).precision && are_all<double>(x, y, z)) {
    return std::fma(static_cast<double>(x), static_cast<double>(y), static_cast<double>(z));
  }
  return round_to_bits(y == 1 ? x + z : std::fma(x, y, z), bits);
}

}  // namespace

double replay(const Tree& tree, const Problem& problem) {
  const bool with_y = operation(problem.op).reads_y;
  const ElementReader x(problem, Side::x);
  const ElementReader y(problem, second_side(problem));
  const int type_bits = format_of(problem.type).precision;
  std::vector<long double> sums;
  sums.reserve(tree.additions.size());
  // As two factors.
  const auto operand = [&](int node, int bits) -> std::pair<long double, long double> {
    if (node >= tree.terms()) return {sums[node - tree.terms()], 1};
    const long double a = kept_of_input(tree, x[node].re);
    const long double b = with_y ? kept_of_input(tree, y[node].re) : 1;
    if (tree.fused[node]) return {a, b};
    return {multiply_add(a, b, 0, std::min(bits, type_bits)), 1};
  };
  for (const Tree::Addition& addition : tree.additions) {
    auto first = operand(addition.left, addition.bits);
    auto second = operand(addition.right, addition.bits);
    if (first.second == 1) std::swap(first, second);
    sums.push_back(
        multiply_add(first.first, first.second, second.first * second.second, addition.bits));
  }
  return static_cast<double>(round_to_bits(operand(tree.root(), type_bits).first, type_bits));
}

}  // namespace dotbench::bench
