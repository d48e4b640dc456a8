// The structure test: on small integers every order of addition is exact, so any difference is a
// bug. Where a long sum would round even so, most are zero, and each pass has the others elsewhere.
#pragma once

#include <algorithm>

#include "judge/judge.hpp"
#include "support/long_arrays.hpp"

namespace dotbench::bench {

// Any odd step meets every position in the end. With this one, the first few passes lie far apart.
inline constexpr Index kPassStep = 0x3c6ef373;

// The problem's shapes, strides and indices with the small integers of one pass.
Problem structure_problem(const Problem& problem, const ErrorModel& model, Index pass);

struct PassRequest {
  Index first = 0;
  Index most = 0;
  Index most_of_few_terms = 0;  // If each shows only a few terms.
  Index quick = 0;              // So many calls take little time.
};

// The passes from `first` to before `end` make every position count.
struct Passes {
  Index first = 0;
  Index sure_end = 0;    // Those before this are made,
  Index timely_end = 0;  // and these too while there is time.
  Index end = 0;
  bool show_few_terms = false;  // So that those which are not made leave terms untested.
  Index repeated = first;       // This one gets the test's repeats, and has its inputs watched.
  int calls = 2;                // Each other one gets these.
};

// Those of that request, among `covering` passes.
Passes passes_among(Index covering, const PassRequest& request, bool show_few_terms);

// `is_near(entry, value)` says whether one that is not exact still shows every term. Zero's sign is
// left to the rounding test.
template <class IsNear>
Verdict verdict_on_integers(const Problem& integers, const Reference& reference, Values value,
                            const IsNear& is_near) {
  const auto entries = static_cast<Index>(value.size());
  const Index wrong = first_entry_where(
      entries, [&](Index i) { return value[i] != reference.exact[i] && !is_near(i, value[i]); });
  if (wrong == entries) return {Kind::right, "", std::move(value), kept_of(reference)};
  Verdict verdict{Kind::wrong_on_integers, "", std::move(value), reference.exact};
  verdict.evidence = describe_mismatch(integers, verdict, wrong);
  return verdict;
}

// Among zeros: the terms first, first + step and so on, of every sum that has them.
struct Ones {
  // Of x and y in the term at that position.
  std::pair<double, double> (*elements)(Index position, Index step);
  Index safe_step = 1;  // An honest kernel may round ones that lie closer.
  Index step = safe_step;
  Index first = 0;
  Index count = 0;

  std::pair<double, double> operator[](Index i) const { return elements(first + i * step, step); }
  Index count_within(Index length) const {
    return std::min(count, detail::divide_up(std::max<Index>(length - first, 0), step));
  }
  Ones lower_half() const { return {elements, safe_step, step, first, count / 2}; }
  Ones upper_half() const {
    return {elements, safe_step, step, first + count / 2 * step, count - count / 2};
  }
  Edits edits_for(const Problem& problem) const;
};

}  // namespace dotbench::bench
