// The results of a run on a GPU, with times that a test chooses.
#pragma once

#include <deque>
#include <functional>
#include <string>

#include "run/results.hpp"

namespace dotbench::bench::fakes {

class FakeRun {
 public:
  using Measure = std::function<Measurement(const Variant&, Index n)>;

  Variant& add(const std::string& name, Role role = Role::candidate) {
    Variant& variant = variants_.emplace_back();
    variant.name = name;
    variant.role = role;
    variant.ops = all_ops();
    return variant;
  }

  Variant& add_users(const std::string& name) {
    Variant& variant = add(name);
    variant.file = {"mine.cu", "mine.so"};
    variant.featured = true;
    return variant;
  }

  // Every variant passes on cold dots of these sizes, and is timed once.
  RunResults results(const std::vector<Index>& sizes, const Measure& measure) const {
    std::vector<Case> cases;
    for (const Index n : sizes) cases.emplace_back().n = n;
    std::vector<Candidate> candidates;
    for (const Variant& variant : variants_) candidates.push_back({&variant});
    RunResults all(make_plan(cases, candidates, {}));
    for (std::size_t entry = 0; entry < all.plan().entries.size(); ++entry) {
      const Variant& variant = all.plan().variant_of(entry);
      if (variant.role != Role::floor) all.add(entry, Judged{});
      all.add(Timed{{entry}, 0, 0, measure(variant, all.plan().setup_of(entry).base.n)});
    }
    return all;
  }

 private:
  std::deque<Variant> variants_;
};

inline Measurement taking(double microseconds) { return {microseconds, {microseconds}}; }

}  // namespace dotbench::bench::fakes
