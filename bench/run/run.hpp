// A whole run: its rounds, its progress and its files.
#pragma once

#include "engine/engine.hpp"
#include "run/result_file.hpp"
#include "run/result_json.hpp"
#include "run/round.hpp"

namespace dotbench::bench {

// Throws UsageError if the plan, or what has been skipped so far, leaves nothing to time.
void require_something_to_time(const RunResults& results);

// Returns the text of the result file. Whatever it throws, the rows that were finished have been
// saved as partial.
std::string carry_out(RunResults& results, const Settings& settings,
                      const RunDescription& description, Engine& engine,
                      std::vector<ResultFile>& files);

}  // namespace dotbench::bench
