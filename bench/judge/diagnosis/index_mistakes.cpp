// What goes wrong in iamax and iamin.
#include <fmt/core.h>

#include "judge/diagnosis/mistakes.hpp"

namespace dotbench::bench::diagnosis {
namespace {

std::optional<Fit> length_past_the_view(const Inquiry& inquiry) {
  const Array& x = inquiry.problem().x;
  const double index = inquiry.claim[0].value;
  const Index size = x.layout.size();
  if (index <= static_cast<double>(size) || index > static_cast<double>(x.capacity)) {
    return std::nullopt;
  }
  return Fit{fmt::format(
      "index {} lies past the {} elements of the view, as when n is the buffer's length, {}", index,
      size, x.capacity)};
}

std::optional<Fit> buffer_position(const Inquiry& inquiry) {
  const Array& x = inquiry.problem().x;
  const auto right = static_cast<Index>(inquiry.subject.exact[0]) - 1;
  if (right < 0) return std::nullopt;
  const Index at = x.offset + x.layout.offset_of(right);
  const double base = inquiry.claim[0].value - static_cast<double>(at);
  if (at == right || (base != 0 && base != 1)) return std::nullopt;
  return Fit{fmt::format("this is the right element's place in the buffer, counted from {}", base)};
}

std::optional<Fit> fit_search(const Inquiry& inquiry, Search search, const char* detail) {
  const auto position = static_cast<double>(find_position(inquiry.problem(), search));
  if (position != inquiry.claim[0].value) return std::nullopt;
  return Fit{detail};
}

std::optional<Fit> wrong_magnitude(const Inquiry& inquiry) {
  if (parts_of(inquiry.problem().type) == 2) {
    return fit_search(inquiry, {Search::Measure::modulus}, "elements were compared by modulus");
  }
  return fit_search(inquiry, {Search::Measure::signed_value},
                    "elements were compared with their signs");
}

std::optional<Fit> last_of_ties(const Inquiry& inquiry) {
  return fit_search(inquiry, {Search::Measure::blas, true}, "this is the last of equal elements");
}

}  // namespace

const Mistake kLengthPastTheView = {
    "length_past_view", kChanceForLayouts, length_past_the_view,
    "n counts the elements that are visited, not those that are stored: pass (length - 1) / "
    "|increment| + 1."};

std::vector<Mistake> index_mistakes() {
  return {
      kLengthPastTheView,
      {"buffer_position", kChanceForLayouts, buffer_position,
       "BLAS counts the elements that it visits: index i stands for x[(i - 1) * incx]."},
      {"wrong_magnitude", kChanceForLayouts, wrong_magnitude,
       "BLAS compares |x|, and |re| + |im| for complex numbers."},
      {"last_of_ties", kChanceForLayouts, last_of_ties,
       "BLAS returns the first of equal elements. Compare the indices when the values tie."},
  };
}

}  // namespace dotbench::bench::diagnosis
