#pragma once

#include <string>

#include "check/examiner.hpp"

namespace dotbench::bench {

// The likely cause of a failure. For a wrong value, it runs the variant again in other ways.
std::string likely_cause(Examiner& examiner, const Variant& variant, const Check& check,
                         const Finding& failure);

}  // namespace dotbench::bench
