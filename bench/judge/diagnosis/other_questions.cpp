// A value may be the right answer to another question, such as the norm or the mean.
#include <algorithm>

#include "judge/diagnosis/mistakes.hpp"
#include "model/problem.hpp"

namespace dotbench::bench {
namespace diagnosis {
namespace {

// Of one operand's elements in the terms of an output.
struct Totals {
  Totals(const Problem& problem, Side side, Index output) {
    const Operation& op = operation(problem.op);
    const ElementReader elements(problem, side);
    for (Index k = 0, length = op.extent(problem).length_of(output); k < length; ++k, ++n) {
      const TermPositions at = op.term(problem, output, k);
      const Complex<double> z = elements[side == Side::x ? at.x : at.y];
      const double modulus = z.im == 0 ? std::fabs(z.re) : std::hypot(z.re, z.im);
      sum += z.re;
      moduli += modulus;
      squares += static_cast<long double>(modulus) * modulus;
      largest = std::max(largest, modulus);
    }
  }

  long double n = 0;
  long double sum = 0;
  long double moduli = 0;
  long double squares = 0;
  double largest = 0;
};

void add_answers(std::vector<OtherAnswer>& answers, const std::string& name, const Totals& totals) {
  const long double n = totals.n;
  answers.insert(answers.end(), {{"the norm of " + name, std::sqrt(totals.squares)},
                                 {"the sum of " + name, totals.sum},
                                 {"the mean of " + name, totals.sum / n},
                                 {"the sum of the squares of " + name, totals.squares},
                                 {"the mean of the squares of " + name, totals.squares / n},
                                 {"the root mean square of " + name, std::sqrt(totals.squares / n)},
                                 {"the sum of |" + name + "|", totals.moduli},
                                 {"the mean of |" + name + "|", totals.moduli / n},
                                 {"the largest |" + name + "|", totals.largest}});
}

}  // namespace

std::vector<OtherAnswer> answers_about_x(const Problem& problem, Index entry) {
  std::vector<OtherAnswer> answers;
  add_answers(answers, "x", {problem, Side::x, entry});
  return answers;
}

std::optional<Fit> fit_another_question(const Comparison& comparison) {
  const Problem& problem = comparison.problem();
  // About what one loop errs by, and more than any better order does.
  const double share = std::ldexp(8 * std::sqrt(static_cast<double>(products_per_sum(problem))),
                                  -format_of(real_type(problem.type)).precision);
  std::vector<std::optional<Fit>> fits;
  for (Index entry = 0; entry < comparison.entries(); ++entry) {
    const PrintedNumber& number = comparison.claim[entry];
    if (extent_of(problem).length_of(entry / result_parts(problem)) == 0) continue;
    const std::vector<OtherAnswer> answers =
        judged(problem.op).other_answers(comparison.answer, entry);
    // Each question was one more try.
    for (std::size_t q = fits.size(); q < answers.size(); ++q)
      fits.emplace_back(Fit{answers[q].question, 2});
    for (std::size_t q = 0; q < fits.size(); ++q) {
      const auto value = static_cast<double>(answers[q].value);
      const double distance = std::fabs(number.value - value);
      if (!fits[q] || !std::isfinite(value) ||
          !(distance <= number.slack + share * std::fabs(value))) {
        fits[q].reset();
      } else {
        const double width = std::max(comparison.resolution(entry), 2 * distance);
        fits[q]->chance *= number.value == 0 ? 1 : std::min(1.0, width / comparison.scale(entry));
      }
    }
    if (std::none_of(fits.begin(), fits.end(), [](const auto& fit) { return fit.has_value(); }))
      break;
  }
  std::optional<Fit> best;
  for (const std::optional<Fit>& fit : fits) keep_better(best, fit);
  return best;
}

}  // namespace diagnosis

std::vector<diagnosis::OtherAnswer> JudgedOperation::other_answers(
    const diagnosis::RightAnswer& right, Index entry) const {
  const Problem& problem = right.problem;
  const long double exact = right.exact[entry];
  if (result_parts(parts_of(problem.type)) == 2) {
    const std::string terms = reads_y ? "the products" : "x";
    const long double sum = right.finish->sum_behind(exact);
    return {{"the mean of " + terms, sum / extent(problem).length_of(entry / 2)},
            {"the sum of " + terms, sum}};
  }
  if (!reads_y) return diagnosis::answers_about_x(problem, entry);
  const diagnosis::Totals of_x(problem, Side::x, entry);
  const diagnosis::Totals of_y(problem, Side::y, entry);
  std::vector<diagnosis::OtherAnswer> answers;
  add_answers(answers, "x", of_x);
  add_answers(answers, "y", of_y);
  const long double distance = of_x.squares + of_y.squares - 2 * exact;
  answers.insert(answers.end(),
                 {{"the mean of the products", exact / of_x.n},
                  {"the sum of |x * y|", right.spreads[entry].magnitude},
                  {"the cosine of x and y", exact / std::sqrt(of_x.squares * of_y.squares)},
                  {"the distance between x and y", std::sqrt(distance)},
                  {"the squared distance between x and y", distance}});
  return answers;
}

}  // namespace dotbench::bench
