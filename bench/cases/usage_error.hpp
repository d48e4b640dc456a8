#pragma once

#include <stdexcept>

namespace dotbench::bench {

// The call or its input cannot be used. The program prints the message and exits with status 2, so
// it says what was asked, what is in the way and what to do.
struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace dotbench::bench
