// The exception that becomes a status of the C interface.
#pragma once

#include <stdexcept>
#include <string>

#include "dotbench/dotbench.h"

namespace dotbench::c {

struct Failure : std::runtime_error {
  Failure(int status, const std::string& message) : std::runtime_error(message), status(status) {}
  int status;
};

[[noreturn]] inline void refuse(const std::string& message) {
  throw Failure(DOTBENCH_BAD_ARGUMENT, message);
}

}  // namespace dotbench::c
