// How much a variant's result changes from run to run, and with its launch shape.
#pragma once

#include "runner/events.hpp"

namespace dotbench::bench {

// A variant whose repeats would take longer than this is left out of the study. Every variant has
// the longer time at one size, so that the slow ones are studied too.
inline constexpr double kStudySeconds = 0.025;
inline constexpr double kLongStudySeconds = 1;
inline constexpr Index kLongStudyLength = 1 << 16;

// Adds the spreads to a verdict that passed. Fails it if any result is wrong, or if a variant that
// promises repeatable bits gives others.
void study_repeats(Stage& stage, const Variant& variant, const Kernel& kernel,
                   const Problem& problem, const Reference& reference, Judged& judged);

}  // namespace dotbench::bench
