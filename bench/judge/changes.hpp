// Input that a kernel cannot have seen before, for each call that is timed: a few elements are
// changed, and the answer follows from the old one. docs/error-bounds.md derives the tolerance.
#pragma once

#include <complex>
#include <map>

#include "judge/bound.hpp"
#include "judge/edits.hpp"
#include "judge/reference.hpp"
#include "model/verdict.hpp"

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

class Changes {
 public:
  // The problem and its reference must outlive it.
  Changes(const Problem& problem, const Reference& reference, const ErrorModel& model,
          std::uint64_t seed);

  // Large terms at random places. With `huge`, they are so large that their own precision shows.
  // Without, they are as small as can be told from rounding, so that the other terms count too.
  // Where the formats have no room for them, it is a NaN.
  Change telling(bool huge);

  // For a timed call. If it must keep something, or if no terms can be planted, it is too slight to
  // be telling.
  Change for_timing(Keeps keeps);

  Verdict judge(const Change& change, Values value) const;

 private:
  using Number = std::complex<long double>;
  // Of a term.
  struct Place {
    Index output;
    Index k;
    TermPositions at;
  };
  // What the edits do to one output.
  struct Effect {
    Number difference;
    long double magnitude = 0;
    int terms = 0;
  };

  Number element(Side side, Index position) const;
  Number value_of_term(Number x, Number y) const;
  long double size_of_term(Number x, Number y) const;
  long double finish(long double sum) const;
  long double old_sum(Index entry) const;
  long double own_rounding(int terms) const;
  Side choose_side();
  Number shrunk(Number number);
  std::optional<Place> unused_term(const Change& change, std::optional<Index> output = {});
  long double tolerance(Index entry, long double answer, long double added, int terms) const;
  std::optional<int> planted_exponent(Index output, bool huge) const;
  void replace(const Place& term, std::optional<Number> x, std::optional<Number> y, Change& change);
  void replace(const Place& term, Side side, Number value, Change& change);
  void plant_element(const Place& term, int exponent, double sign, Change& change);
  bool plant(const Place& term, int exponent, double sign, Change& change);
  Change finished(Change change);
  Change planted(bool huge);
  void rebalance(const Place& term, Change& change);
  void swap(const Place& term, Change& change);
  Change slight(Keeps keeps);
  Change planted_nan();

  Change rescaled();

  const Problem& problem_;
  const Reference& reference_;
  const JudgedOperation& op_;
  const std::shared_ptr<const Finish> finish_;
  const Extent extent_;
  const int parts_;  // Of an output.
  const ErrorModel model_;
  const EntryBounds bounds_;
  const ElementReader x_;
  const ElementReader y_;
  const bool x_unshared_;
  const bool y_unshared_;
  Random random_;
  int terms_per_call_ = 1;
  std::vector<double> tolerances_;   // Of the entries that no edit touches.
  std::map<Index, Effect> effects_;  // Of the change that is being made.
};

}  // namespace dotbench::bench
