// No tolerance can tell lost precision from a poor order of addition. So this places two terms
// among zeros, such that both products and their sum are exact in the kernel's formats: any error
// is loss.
#pragma once

#include <functional>

#include "judge/edits.hpp"
#include "model/error_model.hpp"
#include "model/verdict.hpp"

namespace dotbench::bench {

// The problem's shapes, strides and indices, with zeros for values.
Problem zeros_like(const Problem& problem);

// Calls the kernel on those zeros, with these elements written in.
using CallOnZeros = std::function<Values(const Edits&)>;

// Makes `probes` calls, and after a failure as many more as it takes to say what is lost.
Verdict test_precision(const Problem& problem, const ErrorModel& model, int probes,
                       const CallOnZeros& call);

}  // namespace dotbench::bench
