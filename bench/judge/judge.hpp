// The two tests of a result. Structure: on small integers every order of addition is exact, so any
// difference is a bug. Rounding: on the real data the error keeps to the variant's own bound.
#pragma once

#include <functional>

#include "judge/reference.hpp"
#include "model/error_model.hpp"
#include "model/verdict.hpp"

namespace dotbench::bench {

// "returned 3 where the exact answer is 4". It names the entry where there are several.
std::string describe_mismatch(const Problem& problem, const Verdict& verdict, std::size_t entry);

// The rounding test.
Verdict judge_value(const Problem& problem, const Reference& reference, const ErrorModel& model,
                    Values value);

// How many passes make every position count at least once. It is 1 unless the sum is so long, for
// the model's formats, that the data must be sparse.
Index covering_passes(const Problem& problem, const ErrorModel& model);

// The problem's shapes, strides and indices with the small integers of one pass.
Problem structure_problem(const Problem& problem, const ErrorModel& model, Index pass);

// The structure test, of a result for a structure_problem.
Verdict judge_integers(const Problem& integers, const Reference& reference, const ErrorModel& model,
                       Values value);

// A norm by running hypot rounds at every term, even on integers, so it can be exact to a unit only
// over fewer of them. If `failed` comes from such a kernel, this is the model to repeat the
// structure test with. `call` runs the kernel on a structure_problem.
std::optional<ErrorModel> model_of_running_root(const Problem& problem, const ErrorModel& model,
                                                const Verdict& failed,
                                                const std::function<Values(const Problem&)>& call);

// A complex product with an infinite factor has no one value. Where the schoolbook formula gives
// an infinite part, a library may give NaN, and where it gives NaN, C recovers an infinity.
bool has_complex_products(const Problem& problem);
bool is_other_complex_infinity(double value, double exact);

// Whether the sums lie where the model says that the kernel goes wrong.
bool is_out_of_range(const Reference& reference, const ErrorModel& model);

}  // namespace dotbench::bench
