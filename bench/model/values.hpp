// A result, whatever its format: row by row, a complex number as two entries, an index as a number.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "model/elements.hpp"
#include "model/operation.hpp"

namespace dotbench::bench {

using Values = std::vector<double>;

// From `count` numbers in host memory.
Values decode(const void* bytes, Scalar scalar, Index count);

// Empties a long result, and lets the next one of its size be decoded into the same memory. Fresh
// memory would take longer than the decoding and the judging together.
void recycle_if_long(Values& values);

// What is shown and stored of a long result.
Values first_entries(const Values& values, std::size_t most = 16);

// The same bits, but any NaN equals any other.
bool identical(double a, double b);
bool identical(const Values& a, const Values& b);

// The same, but zero's sign does not count either.
bool same_numbers(const Values& a, const Values& b);

// The distance from `value` to the next number up in magnitude, in that format.
double ulp_of(double value, FloatFormat format);

// As files hold a number: a C hex float, or inf, -inf or nan.
std::string hex_float(double value);

// For people: the shortest decimals that read back as the same number of the type's result, and
// "..." after the first `most`.
std::string format_values(const Values& values, Op op, Type type, std::size_t most = 8);

// A hash of all the bits, in hex.
std::string digest(const Values& values);

}  // namespace dotbench::bench
