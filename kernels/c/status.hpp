// Turns an exception into a status of the C interface, and keeps its message.
#pragma once

#include <cstdio>

#include "dotbench/core/layout.hpp"
#include "failure.hpp"

namespace dotbench::c {

inline thread_local char last_error[512];  // Not a string, whose growth could throw.

template <class Work>
int status_of(const Work& work) noexcept {
  const auto failed = [](int status, const std::exception& error) {
    std::snprintf(last_error, sizeof last_error, "%s", error.what());
    return status;
  };
  try {
    work();
    return DOTBENCH_OK;
  } catch (const Failure& error) {
    return failed(error.status, error);
  } catch (const LayoutError& error) {
    return failed(DOTBENCH_BAD_ARGUMENT, error);
  } catch (const std::exception& error) {
    return failed(DOTBENCH_SYSTEM_ERROR, error);
  }
}

}  // namespace dotbench::c
