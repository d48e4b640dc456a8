// What the operations share whose outputs differ in their number of terms.
#pragma once

#include "judge/battery.hpp"
#include "model/case.hpp"
#include "operations/bases.hpp"

namespace dotbench::bench {

class RaggedSum : public JudgedOperation {
 public:
  RaggedSum();

  void check(const Problem& problem) const override;
  Index size(const Problem& problem) const override { return problem.pattern->rows(); }
  Extent extent(const Problem& problem) const override;
  TermPositions term(const Problem& problem, Index output, Index k) const override;
  TermProducts products(int parts, Complex<double> x, Complex<double> y) const override;
  void add_checks(Battery& battery) const override;
  void add_checks_of_shape(Battery& battery, const AskedShape& asked) const override;
  std::vector<diagnosis::Mistake> mistakes() const override;  // In ragged_mistakes.cpp.

 protected:
  // For an operation whose y is optional: this is the form that has one.
  void add_y_to(Op plain);
  // What --outputs gives, or else one for each 16 rows.
  static Index outputs_of(const Case& c, Index rows);

  // A pattern for each length.
  using Shaping = std::function<PatternRecipe(Index n, std::uint64_t seed)>;
  struct Trial {
    const char* name;
    Shaping pattern;
    const char* cause;
  };
  // Each differs from those before it in one respect, which is then the cause of a failure. The
  // last has outputs of every kind, and serves for the other checks too.
  virtual std::vector<Trial> trials() const = 0;

  // Ranges of 0 to 3 rows, of which the first and the last are empty.
  static std::vector<Index> starts_with_empty_ranges(Index rows, std::uint64_t seed);
  static constexpr const char* kEmptyCause =
      "an output without terms is mishandled: it must be written too, and is 0";
  static constexpr const char* kSkewCause =
      "it assumes that the outputs have about equally many terms, or no more than some number";
};

}  // namespace dotbench::bench
