// The two tests of a result. Structure: on small integers every order of addition is exact, so any
// difference is a bug. Rounding: on the real data the error keeps to the variant's own bound.
#pragma once

#include "judge/reference.hpp"
#include "model/error_model.hpp"
#include "model/verdict.hpp"

namespace dotbench::bench {

// "returned 3 where the exact answer is 4". It names the entry where there are several.
std::string describe_mismatch(const Problem& problem, const Verdict& verdict, std::size_t entry);

// The rounding test.
Verdict judge_value(const Problem& problem, const Reference& reference, const ErrorModel& model,
                    Values value);

// Every sum of integers up to this is exact in both of the model's formats, and shows in the
// result.
Index exact_integer_limit(const Problem& problem, const ErrorModel& model);

// The problem's shapes, strides and indices with the small integers of one pass.
Problem structure_problem(const Problem& problem, const ErrorModel& model, Index pass);

// The structure test, of a result for a structure_problem.
Verdict judge_integers(const Problem& integers, const Reference& reference, const ErrorModel& model,
                       Values value);

// A complex product with an infinite factor has no one value. Where the schoolbook formula gives
// an infinite part, a library may give NaN, and where it gives NaN, C recovers an infinity.
bool has_complex_products(const Problem& problem);
bool is_other_complex_infinity(double value, double exact);

// Whether the sums lie where the model says that the kernel goes wrong.
bool is_out_of_range(const Reference& reference, const ErrorModel& model);

}  // namespace dotbench::bench
