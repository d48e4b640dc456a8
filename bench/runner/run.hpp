// A whole run: its rounds, its progress and its files.
#pragma once

#include <chrono>
#include <vector>

#include "runner/ledger.hpp"
#include "runner/result_file.hpp"
#include "runner/result_json.hpp"
#include "runner/settings.hpp"

namespace dotbench::bench {

class Run {
 public:
  // Throws UsageError if the plan leaves nothing to time.
  Run(Plan plan, const Settings& settings, const RunDescription& description,
      std::vector<ResultFile>& files);

  // Whatever it throws, the rows that were finished have been saved as partial.
  void carry_out();

  const Ledger& ledger() const { return ledger_; }
  std::string json(bool partial) { return json_.text(partial, seconds()); }

 private:
  double seconds() const;
  bool has_results() const;
  void require_something_to_time() const;
  void save_if_due();
  void save_partial();
  void save_what_is_finished();

  Ledger ledger_;
  const Settings& settings_;
  ResultJson json_;
  std::vector<ResultFile>& files_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  double next_save_ = 0;
  std::size_t saved_rows_ = 0;
};

}  // namespace dotbench::bench
