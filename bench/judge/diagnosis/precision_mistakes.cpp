// Inputs and results in a format that has too few bits for them.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "judge/diagnosis/mistakes.hpp"
#include "model/names.hpp"

namespace dotbench::bench::diagnosis {
namespace {

bool is_narrower(Type narrow, const Problem& problem) {
  return format_of(narrow).precision < format_of(problem.type).precision;
}

std::optional<Fit> single_precision(const Comparison& comparison) {
  if (!is_narrower(Type::f32, comparison.problem())) return std::nullopt;
  const std::optional<double> chance = comparison.chance_of_format(Type::f32);
  const Spread& right = comparison.answer.spreads[comparison.worst];
  const double worst_case = 0x1p-22 * static_cast<double>(products_per_sum(comparison.problem()));
  if (!chance || comparison.error(comparison.worst) > worst_case * right.magnitude) return {};
  Computation wrong(comparison.problem());
  wrong.in_float = true;
  bool beyond_double = false;
  bool is_close = true;
  for (Index entry = 0; entry < comparison.entries(); ++entry) {
    const PrintedNumber& number = comparison.claim[entry];
    const Spread spread(*wrong.products(entry), comparison.answer.orders);
    if (!spread.admits(number)) return std::nullopt;
    const auto matches = [&](double value) { return number.matches(value); };
    is_close = is_close && (spread.admits_without_poor_orders(number) ||
                            std::any_of(spread.values.begin(), spread.values.end(), matches));
    beyond_double = beyond_double || !comparison.answer.spreads[entry].admits(number);
  }
  if (!beyond_double) return std::nullopt;
  // It is a range, not one outcome, so any exact fit comes first. The range of poor orders is so
  // wide that the digits must show a float too.
  return Fit{"this is within the rounding of float, but not of double",
             std::clamp(is_close ? 0 : *chance, kChanceForSearches / 10, kChanceWorthAMention)};
}

std::optional<Fit> result_rounded_to_16_bits(const Comparison& comparison) {
  Words formats;
  double chance = 1;
  for (const Type format : {Type::f16, Type::bf16}) {
    const std::optional<Claim> stored = stored_in(format, comparison.claim);
    bool fits = stored && size_of(comparison.problem().type) > 2;
    double own_chance = 1;
    for (Index entry = 0; fits && entry < comparison.entries(); ++entry) {
      const Spread& right = comparison.answer.spreads[entry];
      fits = right.admits_without_poor_orders((*stored)[entry]);
      // A sum that cancels has few bits too, but seldom just these, and far from every order's.
      const bool is_telling = comparison.is_beyond_the_orders(entry) &&
                              (*stored)[entry].value == round_to(format, right.exact);
      const double honest_step = is_telling ? 0 : comparison.honest_step(entry);
      // Large 16-bit numbers are whole, which is common only in sums of whole numbers.
      const double width =
          right.radius == 0 ? comparison.resolution(entry)
                            : std::max({2 * comparison.claim[entry].slack, right.ulp, honest_step});
      own_chance *= std::fmin(1.0, width / (*stored)[entry].step);
    }
    if (!fits) continue;
    formats.push_back(name_of(format));
    chance = std::min(chance, own_chance);
  }
  if (formats.empty()) return std::nullopt;
  return Fit{fmt::format("this is the right result, rounded to {}", fmt::join(formats, " or ")),
             chance};
}

// A float without its lowest `kDropped` bits, after `kBias` was added to them.
template <unsigned kDropped, std::uint32_t kBias, bool kTiesToEven = false>
double cut_float(double value) {
  auto bits = detail::bit_cast<std::uint32_t>(detail::to_float(value));
  if (std::isnan(value)) return value;
  bits += kBias + (kTiesToEven ? bits >> kDropped & 1U : 0);
  return detail::bit_cast<float>(bits >> kDropped << kDropped);
}

struct NarrowInputs {
  Narrowing narrows;
  const char* how;
  double rarity = 1;  // It must fit this many times better.
};

// `format` has the bits that are kept. A result may be stored in it too, unless it stands for TF32.
std::optional<Fit> fit_narrow_inputs(const Comparison& comparison, Type format, bool holds_result,
                                     std::initializer_list<NarrowInputs> ways) {
  const Problem& problem = comparison.problem();
  if (!is_narrower(format, problem)) return std::nullopt;
  const Spread& right = comparison.answer.spreads[comparison.worst];
  const double reach = std::ldexp(right.magnitude, 3 - format_of(format).precision) + right.radius;
  const bool keeps_range = format != Type::f16 || !holds_result;
  if (keeps_range && comparison.error(comparison.worst) > reach) return std::nullopt;

  const std::optional<Claim> stored =
      holds_result ? stored_in(format, comparison.claim) : std::nullopt;
  const char* operands = operation(problem.op).reads_y ? "x and y" : "x";
  std::optional<Fit> best;
  for (const auto& [narrows, how, rarity] : ways) {
    const Estimate estimate = comparison.answer.products(comparison.worst)->estimate(narrows);
    Computation wrong(problem);
    wrong.narrows = narrows;
    wrong.in_float = true;
    const std::string detail = fmt::format("this is the result for {} {}", operands, how);
    if (comparison.may_fit(comparison.worst, estimate, Type::f32)) {
      keep_better(best, comparison.fit(wrong, detail, rarity));
    }
    if (!stored) continue;
    std::optional<Fit> fit =
        Comparison(comparison.answer, *stored).fit(wrong, detail + ", stored in that format too");
    if (fit)
      fit->chance =
          rarity * std::min(fit->chance, 1.0) * comparison.chance_of_format(format).value_or(1);
    keep_better(best, fit);
  }
  return best;
}

std::optional<Fit> inputs_rounded_to_tf32(const Comparison& comparison) {
  return fit_narrow_inputs(comparison, Type::f16, false,
                           {{cut_float<13, 0xfff, true>, "rounded to TF32's 11 bits"},
                            {cut_float<13, 0x1000>, "rounded to TF32's 11 bits"},
                            {cut_float<13, 0>, "cut off at TF32's 11 bits", 5}});
}

std::optional<Fit> inputs_rounded_to_bf16(const Comparison& comparison) {
  return fit_narrow_inputs(comparison, Type::bf16, true,
                           {{cut_float<16, 0x7fff, true>, "rounded to bf16"},
                            {cut_float<16, 0>, "cut off at bf16's 8 bits", 20}});
}

std::optional<Fit> inputs_rounded_to_f16(const Comparison& comparison) {
  const Narrowing to_f16 = [](double value) { return round_to(Type::f16, value); };
  return fit_narrow_inputs(comparison, Type::f16, true, {{to_f16, "rounded to f16"}});
}

}  // namespace

std::vector<Mistake> precision_mistakes() {
  return {
      {"single_precision", kChanceForSearches, single_precision,
       "If your program works in float on purpose, give the inputs as floats, or pass --type f32 "
       "or c64. If not, look for a float among its variables."},
      {"result_rounded_to_16_bits", kChanceForSearches, result_rounded_to_16_bits,
       "Look for a 16-bit output, a cast or mixed precision. So few digits cannot show whether the "
       "inputs were rounded too.",
       true},
      {"inputs_rounded_to_tf32", kChanceForOneOutcome, inputs_rounded_to_tf32,
       "Turn TF32 off. PyTorch: torch.set_float32_matmul_precision('highest') and "
       "torch.backends.cudnn.allow_tf32 = False. JAX: precision='highest'. Triton: "
       "input_precision='ieee'. cuBLAS and cuDNN: NVIDIA_TF32_OVERRIDE=0."},
      {"inputs_rounded_to_bf16", kChanceForOneOutcome, inputs_rounded_to_bf16,
       "Look for a cast or for mixed precision. PyTorch: torch.autocast(device, enabled=False) and "
       "torch.set_float32_matmul_precision('highest'). JAX: precision='highest'."},
      {"inputs_rounded_to_f16", kChanceForOneOutcome, inputs_rounded_to_f16,
       "Look for a cast or for mixed precision. PyTorch: torch.autocast(device, enabled=False). "
       "cuBLAS: CUBLAS_COMPUTE_32F, not CUBLAS_COMPUTE_32F_FAST_16F."},
  };
}

}  // namespace dotbench::bench::diagnosis
