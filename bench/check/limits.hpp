// Many kernels fail only because they were written for some inputs, and do not say so. These
// experiments find which, and the declaration that would fit.
#pragma once

#include "check/checker.hpp"

namespace dotbench::bench {

// Both take a failure that has been shrunk, and return nothing if no such limit shows.

// A limit that is the cause: an alignment, one length, or a count of rows.
std::string limit_as_cause(Checker& checker, const CheckRow& failure);

// The lengths at which it is right, to follow another cause.
std::string limit_on_lengths(Checker& checker, const CheckRow& failure);

}  // namespace dotbench::bench
