// Tells the inputs on which every BLAS behaves alike from those at the ends of a type's range.
#pragma once

#include "step.hpp"

namespace dotbench::c {

// Whether each number of a vector on the CPU is zero or has a size from 2^-31 to 2^31, and in
// double from 2^-255 to 2^255. Then no product, squared ratio or partial sum can overflow or
// underflow, in any order. It raises no flag itself.
bool has_moderate_range(const Operand& vector, int type);

}  // namespace dotbench::c
