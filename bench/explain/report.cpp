#include "explain/report.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "model/names.hpp"
#include "model/values_json.hpp"
#include "support/output.hpp"

namespace dotbench::bench {
namespace {

using diagnosis::Cause;
using diagnosis::Diagnosis;
using Json = OrderedJson;

std::string describe_view(const char* name, const Array& array) {
  const Layout& layout = array.layout;
  const auto strides =
      fmt::to_string(fmt::join(layout.strides, layout.strides + layout.rank, ", "));
  std::string text = fmt::format("  {}: {} elements", name, format_shape(layout));
  if (strides != "1") text += fmt::format(", stride{} {}", layout.rank > 1 ? "s" : "", strides);
  if (array.offset != 0) text += fmt::format(", from element {}", array.offset);
  if (layout.size() != array.capacity) text += fmt::format(", in a buffer of {}", array.capacity);
  return text + "\n";
}

std::string describe_problem(const LoadedProblem& loaded) {
  const Problem& problem = loaded.problem;
  const std::string axis =
      (problem.axis ? fmt::format(", along ax{}s {}", problem.axis.are_several() ? "e" : "i",
                                  problem.axis.text())
                    : "") +
      (problem.ddof != 0 ? fmt::format(", with ddof = {}", problem.ddof) : "");
  std::string text = fmt::format("{} in {}{}\n", name_of(problem.op), name_of(problem.type), axis);
  text += describe_view("x", problem.x);
  if (operation(problem.op).reads_y) text += describe_view("y", problem.y);
  if (const SharedPattern& pattern = problem.pattern; pattern && pattern->outputs() > 0) {
    text += fmt::format("  {} outputs, of {} to {} terms\n", pattern->outputs(),
                        pattern->lengths().front(), pattern->lengths().back());
  }
  for (const std::string& note : loaded.notes) text += "  " + note + "\n";
  return text;
}

std::string describe_answer(const Problem& problem, const Reference& reference) {
  const Values& exact = reference.exact;
  std::string text = "exact      " + format_values(exact, problem.op, problem.type, 16);
  const JudgedOperation& op = judged(problem.op);
  if (op.remark_on_result != nullptr) text += fmt::format(" ({})", op.remark_on_result);
  if (!op.has_condition) return text + "\n";
  if (exact.size() == 1) text += " (" + hex_float(exact[0]) + ")";
  return text + fmt::format("\ncondition  {:.3g}\n", reference.condition);
}

std::string describe_results(const Explanation& explanation) {
  const Problem& problem = explanation.loaded.problem;
  const auto shown = [&](const Verdict& verdict) {
    return format_values(verdict.value, problem.op, problem.type, 4);
  };
  const auto error = [](double value) {
    return std::isnan(value) ? std::string("-") : fmt::format("{:.3g}", value);
  };
  std::size_t width = 6;
  for (const VariantResult& result : explanation.results)
    width = std::max(width, shown(result.verdict).size());
  std::string text;
  if (!explanation.results.empty()) {
    text = fmt::format("\n{:<18} {:<{}}  {:>9}  {:>14}\n", "variant", "result", width, "ulps",
                       "relative error");
  }
  for (const auto& [variant, verdict] : explanation.results) {
    text += fmt::format("{:<18} ", variant);
    if (!verdict.value.empty()) {
      text +=
          fmt::format("{:<{}}  {:>9}  {:>14}{}", shown(verdict), width, error(verdict.errors.ulps),
                      error(verdict.errors.relative), verdict.passed() ? "" : "  ");
    }
    if (!verdict.passed()) text += name_of(verdict.status()) + ": " + verdict.reason();
    text += "\n";
  }
  if (!explanation.gpu.empty()) text += "The GPU variants ran on " + explanation.gpu + ".\n";
  if (!explanation.gpu_unavailable.empty())
    text += "No GPU variant ran: " + explanation.gpu_unavailable + "\n";
  return text;
}

std::string describe_judged(const Problem& problem, const JudgedValue& judged) {
  const Diagnosis& found = judged.diagnosis;
  std::string text = "\n";
  if (!judged.value.empty()) {
    text += "got        " + format_values(judged.value, problem.op, problem.type, 16) + "\n";
  }
  text += fmt::format("verdict    {}{}{}\n", diagnosis::name_of(found.finding),
                      found.mistake.empty() ? "" : ": " + found.mistake,
                      found.poor_order_only ? ", but only in a poor order" : "");
  text += "because    " + found.detail + "\n";
  if (!found.order.empty()) text += "order      " + found.order + "\n";
  if (judged.is_replayed == false)
    text += "tree       the replayed order does not give this value\n";
  if (!found.advice.empty()) text += "advice     " + found.advice + "\n";
  for (const Cause& cause : found.others) {
    text += fmt::format("{:<10} {}: {}\n", cause.convincing ? "also fits" : "might be", cause.name,
                        cause.detail);
  }
  return text;
}

Json diagnosis_json(const Diagnosis& found) {
  Json json = {{"verdict", diagnosis::name_of(found.finding)}, {"reason", found.detail}};
  if (!found.mistake.empty()) json["mistake"] = found.mistake;
  if (!found.matches_instead.empty()) json["matches_instead"] = found.matches_instead;
  if (!found.order.empty()) json["order"] = found.order;
  json["poor_order_only"] = found.poor_order_only;
  json["worst_entry"] = found.worst_entry;
  if (!found.advice.empty()) json["advice"] = found.advice;
  Json& others = json["also_fits"] = Json::array();
  for (const Cause& cause : found.others) {
    others.push_back(
        {{"cause", cause.name}, {"reason", cause.detail}, {"convincing", cause.convincing}});
  }
  return json;
}

Json result_json(const VariantResult& result, Op op) {
  const Verdict& verdict = result.verdict;
  return {{"variant", result.variant},        {"status", name_of(verdict.status())},
          {"reason", verdict.reason()},       {"value", values_json(verdict.value, op)},
          {"ulp_error", verdict.errors.ulps}, {"rel_error", verdict.errors.relative}};
}

}  // namespace

std::string explanation_text(const Explanation& explanation) {
  const Problem& problem = explanation.loaded.problem;
  std::string text = describe_problem(explanation.loaded) + "\n";
  if (!explanation.loaded.overrun.empty()) {
    text += "This call would leave its buffer, so it was not run. Kept inside, it gives:\n";
  }
  text += describe_answer(problem, explanation.reference);
  if (const auto& replayed = explanation.replayed) {
    text += fmt::format("replayed   {} ({}), as {} adds, with {}\n",
                        format_values({replayed->value}, problem.op, problem.type),
                        hex_float(replayed->value), printable(replayed->kernel),
                        printable(replayed->library));
  }
  text += describe_results(explanation);
  for (const JudgedValue& judged : explanation.judged) text += describe_judged(problem, judged);
  if (explanation.nearest) text += "\nnearest    " + explanation.nearest->reason + "\n";
  return text;
}

// The library writes a number that is not finite as null.
std::string explanation_json(const Explanation& explanation) {
  const Problem& problem = explanation.loaded.problem;
  const Extent extent = extent_of(problem);
  Json json = {{"op", name_of(problem.op)},
               {"type", name_of(problem.type)},
               {"n", size_of(problem)},
               {"batch", extent.outputs},
               {"notes", explanation.loaded.notes},
               {"leaves_buffer", !explanation.loaded.overrun.empty()},
               {"exact", values_json(explanation.reference.exact, problem.op)},
               {"condition", explanation.reference.condition}};

  if (explanation.replayed)
    json["replayed"] = values_json({explanation.replayed->value}, problem.op);

  const std::vector<JudgedValue>& all = explanation.judged;
  const auto worst = std::max_element(all.begin(), all.end(), [](const auto& a, const auto& b) {
    return a.diagnosis.finding < b.diagnosis.finding;
  });
  if (worst != all.end()) json.update(diagnosis_json(worst->diagnosis));
  for (const JudgedValue& judged : all) {
    if (judged.value.empty()) continue;
    Json entry = {{"value", values_json(judged.value, problem.op)}};
    entry.update(diagnosis_json(judged.diagnosis));
    if (judged.is_replayed) entry["is_replayed"] = *judged.is_replayed;
    json["got"].push_back(std::move(entry));
  }

  if (const auto& nearest = explanation.nearest; nearest && nearest->claim)
    json["nearest"] = *nearest->claim;

  json["variants"] = Json::array();
  for (const VariantResult& result : explanation.results) {
    json["variants"].push_back(result_json(result, problem.op));
  }
  if (!explanation.gpu_unavailable.empty()) {
    json["gpu_unavailable"] = explanation.gpu_unavailable;
  }
  return json_text(json, 2) + "\n";
}

}  // namespace dotbench::bench
