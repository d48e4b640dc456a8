// Input that a kernel cannot have seen before, for each call that is timed: a few elements are
// changed, and the answer follows from the old one. docs/error-bounds.md derives the tolerance.
#pragma once

#include <map>

#include "judge/judge.hpp"

namespace dotbench::bench {

struct Change {
  struct Answer {
    long double value = 0;
    long double tolerance = 0;
  };

  Edits edits;
  std::map<Index, Answer> answers;  // By entry, where they differ from the reference.
  bool is_telling = true;           // A kernel that missed any of the edits would fail.
};

// What a change must leave as it is, so that the call takes the same path.
enum class Keeps : std::uint8_t { nothing, cancellation, sums };

// The problem and its reference must outlive the changes.
struct ChangeBasis {
  const Problem& problem;
  const Reference& reference;
  ErrorModel model;
  std::uint64_t seed;
};

// JudgedOperation::changes makes them.
class Changes {
 public:
  explicit Changes(const ChangeBasis& basis);
  virtual ~Changes() = default;

  // Large terms at random places. With `huge`, they are so large that their own precision shows.
  // Without, they are as small as can be told from rounding, so that the other terms count too.
  // Where the formats have no room for them, it is a NaN.
  Change telling(bool huge) { return extent_.terms() == 0 ? Change{} : of_large_terms(huge); }

  // For a timed call. If it must keep something, or if no terms can be planted, it may be too
  // slight to be telling.
  virtual Change for_timing(Keeps /*keeps*/) { return telling(false); }

  Verdict judge(const Change& change, Values value) const;

 protected:
  virtual Change of_large_terms(bool huge) = 0;
  Change planted_nan();

  const Problem& problem_;
  const Reference& reference_;
  const ErrorModel model_;
  const Extent extent_;
  const ElementReader x_;
  const ElementReader y_;
  Random random_;
  std::vector<double> tolerances_;  // Of the entries that no edit touches.
};

}  // namespace dotbench::bench
