// Runs checks under NVIDIA's compute-sanitizer, which sees faults that leave the answer right.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace dotbench::bench {

struct SanitizerReport {
  std::string variant;
  std::string tool;
  std::string problem;  // The first thing that it found, or empty.
  std::string output;   // All that it printed, if there is a problem.
};

// On PATH or beside nvcc. Throws UsageError.
std::string find_sanitizer();

// The command that checks just these variants, in its own process.
using CommandFor =
    std::function<std::vector<std::string>(const std::vector<std::string>& variants)>;

// Reports on each variant under each tool, up to the first that finds something. Throws UsageError
// if the sanitizer cannot do its work.
void sanitize(const std::string& sanitizer, std::vector<std::string> variants,
              const CommandFor& command_for,
              const std::function<void(const SanitizerReport&)>& report);

}  // namespace dotbench::bench
