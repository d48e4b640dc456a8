// What `dotbench check` finds.
#pragma once

#include <string>
#include <vector>

#include "engine/budget.hpp"
#include "judge/battery.hpp"
#include "model/verdict.hpp"
#include "variants/table.hpp"

namespace dotbench::bench {

struct Finding {
  Verdict verdict;
  Index length = 0;
  Index calls = 0;     // How often the kernel ran at that length.
  CallCost cost = {};  // Of its shortest run.
  std::string cause = {};
  // What the variant takes but was not tried on, for lack of memory or time or for a known limit.
  std::string left_out = {};
  bool is_claimed = false;  // By the variant. If it was skipped all the same, that says most.
  std::vector<Index> passed_lengths = {};
  bool ignores_stream = false;
  bool waits_for_gpu = false;
  bool terms_untested = false;  // See Outcome.
  bool is_noted = false;        // It failed a check that only notes.
};

struct CheckRow {
  const Variant* variant = nullptr;
  const Check* check = nullptr;
  Finding finding;
};

// Throws UsageError, which names the file, the case and the key.
std::vector<Check> read_case_file(const std::string& path);

}  // namespace dotbench::bench
