// Whether a value that the user got is exact, rounding, a known mistake or none of these.
#pragma once

#include <string>
#include <vector>

#include "inputs/input.hpp"
#include "judge/diagnosis/rounding.hpp"

namespace dotbench::bench::diagnosis {

// From best to worst.
enum class Finding : std::uint8_t { exact, rounding, mistake, unexplained };

const char* name_of(Finding finding);

struct Cause {
  std::string name;
  std::string detail;
  bool convincing = false;  // If not, the fit may well be a coincidence.
};

struct Diagnosis {
  Finding finding = Finding::unexplained;
  std::string detail;
  std::string order;  // The order of addition that the value shows, if it shows one.
  bool poor_order_only = false;
  Index worst_entry = 0;  // The one that lies furthest out.
  std::string mistake;
  std::string matches_instead;  // The question that an unexplained value is the right answer to.
  double chance = 0;            // That the mistake or the question fits by coincidence.
  std::string advice;
  std::vector<Cause> others;  // What else fits.

  void blame(const Mistake& made, const std::string& evidence);
  // Where inputs that were printed with few digits explain the value, what else was found fits too.
  Diagnosis excused_by_lost_digits(const std::string& evidence) const;
};

Diagnosis diagnose(const RightAnswer& answer, const Claim& claim,
                   const std::vector<KnownResult>& known = {});

// For a call that leaves its buffer. Whatever that returns is an accident.
Diagnosis diagnose_overrun(const LoadedProblem& loaded);

}  // namespace dotbench::bench::diagnosis
