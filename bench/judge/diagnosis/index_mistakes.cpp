// What goes wrong in iamax and iamin.
#include <fmt/format.h>

#include "judge/diagnosis/mistakes.hpp"

namespace dotbench::bench::diagnosis {
namespace {

std::optional<Fit> length_past_the_view(const Comparison& comparison) {
  const Array& x = comparison.problem().x;
  const double index = comparison.claim[0].value;
  const Index size = x.layout.size();
  if (index <= static_cast<double>(size) || index > static_cast<double>(x.capacity)) {
    return std::nullopt;
  }
  return Fit{fmt::format(
      "index {} lies past the {} elements of the view, as when n is the buffer's length, {}", index,
      size, x.capacity)};
}

std::optional<Fit> buffer_position(const Comparison& comparison) {
  const Array& x = comparison.problem().x;
  const auto right = static_cast<Index>(comparison.answer.exact[0]) - 1;
  if (right < 0) return std::nullopt;
  const Index at = x.offset + x.layout.offset_of(right);
  const double base = comparison.claim[0].value - static_cast<double>(at);
  if (at == right || (base != 0 && base != 1)) return std::nullopt;
  return Fit{fmt::format("this is the right element's place in the buffer, counted from {}", base)};
}

std::optional<Fit> fit_search(const Comparison& comparison, Search search, const char* detail) {
  const auto position = static_cast<double>(find_position(comparison.problem(), search));
  if (position != comparison.claim[0].value) return std::nullopt;
  return Fit{detail};
}

std::optional<Fit> wrong_magnitude(const Comparison& comparison) {
  if (parts_of(comparison.problem().type) == 2) {
    return fit_search(comparison, {Search::Measure::modulus}, "elements were compared by modulus");
  }
  return fit_search(comparison, {Search::Measure::signed_value},
                    "elements were compared with their signs");
}

std::optional<Fit> last_of_ties(const Comparison& comparison) {
  return fit_search(comparison, {Search::Measure::blas, true},
                    "this is the last of equal elements");
}

}  // namespace

const Mistake kLengthPastTheView = {
    "length_past_view", kChanceForOneOutcome, length_past_the_view,
    "n counts the elements that are visited, not those that are stored: pass (length - 1) / "
    "|increment| + 1."};

std::vector<Mistake> index_mistakes() {
  return {
      kLengthPastTheView,
      {"buffer_position", kChanceForOneOutcome, buffer_position,
       "BLAS counts the elements that it visits: index i stands for x[(i - 1) * incx]."},
      {"wrong_magnitude", kChanceForOneOutcome, wrong_magnitude,
       "BLAS compares |x|, and |re| + |im| for complex numbers."},
      {"last_of_ties", kChanceForOneOutcome, last_of_ties,
       "BLAS returns the first of equal elements. Compare the indices when the values tie."},
  };
}

}  // namespace dotbench::bench::diagnosis
