// `dotbench tune`: measures launch shapes on this GPU and writes the library's table anew.
#pragma once

#include <string>

#include "engine/job.hpp"

namespace dotbench::bench {

struct TuneRequest {
  std::string gpu;
  std::string out = "/dev/stdout";
};

ExitStatus tune_command(const TuneRequest& request);

// The text of launch_table.inc, with the table that these jobs measure for that GPU.
std::string tuned_table_file(const RunJob& run_job, const std::vector<Variant>& variants,
                             const Description& gpu);

}  // namespace dotbench::bench
