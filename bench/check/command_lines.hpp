// Command lines that repeat part of a check.
#pragma once

#include "check/command.hpp"

namespace dotbench::bench {

// Only the case that failed, at the length at which it did.
Words command_for_failure(const CheckRequest& request, const CheckRow& row);

// These variants on all of the request's cases, with one more switch.
Words command_for_variants(const CheckRequest& request, const std::string& program,
                           const Variants& variants, const char* last);

}  // namespace dotbench::bench
