// The rounding test: on the real data, the error keeps to the variant's own bound.
#pragma once

#include "judge/judged_operation.hpp"
#include "judge/reference.hpp"

namespace dotbench::bench {

// "returned 3 where the exact answer is 4". It names the entry where there are several.
std::string describe_mismatch(const Problem& problem, const Verdict& verdict, std::size_t entry);

// About what the judge holds on the host for that problem.
std::size_t judging_bytes(const Problem& problem);

// The exact result, as a verdict keeps it. Only a failure needs all of a long one.
Values kept_of(const Reference& reference);

Verdict judge_value(const Problem& problem, const Reference& reference, const ErrorModel& model,
                    Values value);

// A complex product with an infinite factor has no one value. Where the schoolbook formula gives
// an infinite part, a library may give NaN, and where it gives NaN, C recovers an infinity.
bool has_complex_products(const Problem& problem);
bool is_other_complex_infinity(double value, double exact);

// Whether the sums lie where the model says that the kernel goes wrong.
bool is_out_of_range(const Reference& reference, const ErrorModel& model);

}  // namespace dotbench::bench
