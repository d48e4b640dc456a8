#include "judge/structure.hpp"

#include "judge/bound.hpp"

namespace dotbench::bench {
namespace {

// Beyond this, passes of small integers cost a 16-bit sum more than Ones do.
constexpr Index kMostPassesOfFewTerms = 32;
// With random signs, so many times more ones still keep every sum within a bfloat16's 256.
constexpr Index kDenserWithSigns = 8;

// Every sum of integers up to this is exact in both of the model's formats, and shows in the
// result.
Index exact_integer_limit(const Problem& problem, const ErrorModel& model) {
  const int spare = finish_of(problem)->spare_bits(model);
  return Index{1} << std::max(narrower_format(model).precision - spare, 0);
}

std::pair<double, double> plain_one(Index /*position*/, Index /*step*/) { return {1, 1}; }
std::pair<double, double> signed_one(Index position, Index /*step*/) {
  return {scramble(position) % 2 == 0 ? -1 : 1, 1};
}

}  // namespace

Problem structure_problem(const Problem& problem, const ErrorModel& model, Index pass) {
  Problem integers = problem;
  integers.x.data = integers.y.data = nullptr;
  integers.recipe = judged(problem.op).structure_recipe(problem, model, pass);
  integers.recipe.seed = problem.recipe.seed;
  return integers;
}

// The densest, and then the largest, integers whose sum of |xy| stays exact.
Recipe JudgedOperation::structure_recipe(const Problem& problem, const ErrorModel& model,
                                         Index pass) const {
  const Index length = extent_of(problem).longest();
  // A sum may start and end inside a period, and its ends are dense.
  const Index spare_terms = 2 + 2 * Generator::kDenseEnds;
  const Index most_terms =
      std::max(exact_integer_limit(problem, model) / parts_of(problem.type), spare_terms + 2);
  Recipe recipe;
  recipe.data = Data::small_integers;
  recipe.pass = pass * kPassStep;
  for (int larger = 2; larger <= largest_integer; ++larger) {
    if (length <= most_terms / (larger * larger)) recipe.magnitude = larger;
  }
  if (length <= most_terms) return recipe;
  while ((length >> recipe.period_bits) + spare_terms > most_terms) ++recipe.period_bits;
  recipe.sparse_y =
      y_follows_x && distinct_elements(problem.y.layout) > distinct_elements(problem.x.layout);
  return recipe;
}

Passes passes_among(Index covering, const PassRequest& request, bool show_few_terms) {
  const Index left = covering - request.first;
  const Index sure_end =
      request.first +
      std::min({left, request.most, show_few_terms ? request.most_of_few_terms : left});
  const bool may_finish = show_few_terms && left <= kMostPassesOfFewTerms;
  return {request.first, sure_end, may_finish ? covering : sure_end, covering, show_few_terms};
}

Passes JudgedOperation::passes(const Problem& problem, const ErrorModel& model,
                               const PassRequest& request) const {
  const bool is_narrow = narrower_format(model).precision < format_of(Type::f32).precision;
  return passes_among(Index{1} << structure_recipe(problem, model, 0).period_bits, request,
                      is_narrow || shows_few_terms);
}

// Where strides of zero leave no room for sparse data and a sum outgrows the format, it is held to
// its bound.
Verdict JudgedOperation::judge_integers(const Problem& integers, const Reference& reference,
                                        const ErrorModel& model, Values value) const {
  const auto limit = static_cast<long double>(exact_integer_limit(integers, model));
  const auto may_round = [&](Index i) { return !(reference.magnitude[i] <= limit); };
  const auto sums = static_cast<Index>(reference.magnitude.size());  // A search has none.
  if (first_entry_where(sums, may_round) < sums)
    return judge_value(integers, reference, model, std::move(value));
  const auto by = finish_of(integers);
  return verdict_on_integers(integers, reference, std::move(value), [&](Index i, double got) {
    return by->rounds &&
           by->shows_exact_sum(got, reference.exact[i], reference.magnitude[i], model);
  });
}

std::optional<Ones> JudgedOperation::ones(const Problem& problem, const ErrorModel& model) const {
  if (!has_free_terms(problem)) return std::nullopt;
  const Index period = Index{1} << structure_recipe(problem, model, 0).period_bits;
  const bool has_signs = model.result == Scalar::bf16 && !model.lower && has_signed_terms &&
                         is_unshared(problem, Side::x);
  return has_signs ? Ones{signed_one, period / kDenserWithSigns} : Ones{plain_one, period};
}

Reference JudgedOperation::reference_of_ones(const Problem& problem, const Ones& ones) const {
  const Extent lengths = extent(problem);
  const auto by = finish_of(problem);
  std::vector<double> sums = {0};  // Of the first so many.
  for (Index i = 0; i < ones.count; ++i) sums.push_back(sums.back() + ones[i].first);
  Reference reference;
  for (Index entry = 0, entries = result_entries(problem); entry < entries; ++entry) {
    const double sum = sums[ones.count_within(lengths.length_of(entry))];
    reference.kahan.push_back(reference.exact.emplace_back(by->in_double(sum)));
    reference.magnitude.push_back(std::fabs(sum));
  }
  return reference;
}

Edits Ones::edits_for(const Problem& problem) const {
  const Operation& op = operation(problem.op);
  const Extent extent = extent_of(problem);
  Edits edits;
  for (Index output = 0; output < extent.outputs; ++output) {
    for (Index i = 0; i < count_within(extent.length_of(output)); ++i)
      write_term(op, op.term(problem, output, first + i * step), (*this)[i], edits);
  }
  return edits;
}

}  // namespace dotbench::bench
