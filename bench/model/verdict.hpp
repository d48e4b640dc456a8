// What became of one variant on one problem. Every command reports these.
#pragma once

#include <cstdint>
#include <limits>
#include <string>

#include "model/values.hpp"

namespace dotbench::bench {

inline constexpr double kNotMeasured = std::numeric_limits<double>::quiet_NaN();

enum class Status : std::uint8_t { pass, skipped, wrong, crashed, timeout };
enum ExitStatus : std::uint8_t { kAllWell = 0, kFinding = 1, kUnusable = 2 };

// verdict.cpp gives each its status and its words.
enum class Kind : std::uint8_t {
  right,
  may_overflow,
  refused,   // The variant does not take the call.
  left_out,  // It does, but memory or a known limit is in the way.
  over_budget,
  // Wrong values, by where they were seen.
  wrong_value,
  wrong_on_integers,
  wrong_on_second_call,
  wrong_among_zeros,
  wrong_when_timed,
  // Wrong values, by their cause.
  cached,
  first_calls_only,
  some_calls_only,
  some_data_only,
  skips_terms,
  skips_small,
  loses_bits,
  starts_early,
  // These need no further experiment.
  wrong_on_first_call,
  bad_result,
  unfinished,
  changed_inputs,
  outside_scratch,
  wrote_past_result,
  bits_vary,
  depends_on_batch,
  sanitizer_found,
  crashed,
  raised,  // A Python exception, which leaves the worker fit for more.
  launch_failed,
  timed_out,
};

// Those of the worst entry. NaN where there is no such number.
struct Errors {
  double ulps = kNotMeasured;  // This and `relative` are against the exact result, rounded once.
  double relative = kNotMeasured;
  double kahan_relative = kNotMeasured;
  double bound = kNotMeasured;
  double relative_bound = kNotMeasured;
};

struct Verdict {
  Kind kind = Kind::right;
  std::string evidence = {};  // What was seen. Nothing branches on it.
  Values value = {};
  Values exact = {};
  Errors errors = {};
  bool structure_only = false;   // The bound exceeds the result, or there is none.
  std::string path = {};         // What Kernel::inspect said.
  std::string known_fault = {};  // Why a peer is known to fail here, if it is.
  std::string cause = {};        // The likely mistake, where the values themselves show it.

  Status status() const;
  bool passed() const { return status() == Status::pass; }
  bool failed() const { return status() > Status::skipped; }
  bool has_wrong_value() const { return kind >= Kind::wrong_value && kind <= Kind::starts_early; }
  bool is_wrong_on_integers() const {
    return kind == Kind::wrong_on_integers || kind == Kind::wrong_on_second_call;
  }
  bool names_a_cause() const { return kind >= Kind::cached && kind <= Kind::starts_early; }
  std::string reason() const;  // The kind in words, and the evidence.
};

std::string name_of(Status status);

}  // namespace dotbench::bench
