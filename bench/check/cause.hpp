#pragma once

#include "check/checker.hpp"

namespace dotbench::bench {

// A failure, shrunk to the shortest length that still fails and with its likely cause. It runs the
// variant again in other ways.
Finding investigate(Checker& checker, const CheckRow& failure);

}  // namespace dotbench::bench
