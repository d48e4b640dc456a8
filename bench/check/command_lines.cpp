#include "check/command_lines.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cerrno>

#include "model/names.hpp"

namespace dotbench::bench {
namespace {

template <class Value>
void add(Words& words, const char* flag, const Value& value) {
  words.insert(words.end(), {flag, fmt::format("{}", value)});
}

// Without the request's choice of cases.
Words common_words(const CheckRequest& request, const std::string& program,
                   const Variants& variants) {
  const Selection& selection = request.selection;
  Words names;
  for (const Variant* variant : variants) names.push_back(variant->name);
  Words words = {program, "check", "--variant", fmt::format("{}", fmt::join(names, ","))};
  for (const std::string& file : selection.kernel_files) {
    const auto is_in_file = [&](const Variant* variant) { return variant->file.source == file; };
    if (std::any_of(variants.begin(), variants.end(), is_in_file)) add(words, "--kernel", file);
  }
  for (const std::string& file : request.case_files) add(words, "--cases", file);
  for (const Shape& shape : request.shapes)
    add(words, "--shape", fmt::to_string(fmt::join(shape, "x")));
  const Input& input = request.input;
  if (!input.index_file.empty()) add(words, "--index", input.index_file);
  if (!input.starts_file.empty()) add(words, "--starts", input.starts_file);
  if (!input.matrix.empty()) add(words, "--matrix", input.matrix);
  for (const Index outputs : input.outputs) add(words, "--outputs", outputs);
  if (input.base) add(words, "--base", *input.base);
  if (input.index_bits) add(words, "--index-bits", *input.index_bits);
  if (!request.axes.empty())
    words.push_back(fmt::format("--axis={}", fmt::join(request.axes, ",")));
  if (selection.ddof != 0) add(words, "--ddof", selection.ddof);
  if (!selection.gpu.empty()) add(words, "--device", selection.gpu);
  if (variants[0]->device == DeviceKind::cpu) add(words, "--threads", selection.threads);
  if (selection.seed != Selection{}.seed) add(words, "--seed", selection.seed);
  for (const Index stride : selection.strides) add(words, "--stride", stride);
  for (const Data data : selection.data) add(words, "--data", name_of(data));
  for (const LaunchShape launch : selection.launches) add(words, "--launch", name_of(launch));
  for (const ResultOn where : selection.results_on) add(words, "--result-on", name_of(where));
  if (selection.max_memory) add(words, "--max-memory", *selection.max_memory);
  if (selection.eps) add(words, "--eps", *selection.eps);
  if (request.timeout) add(words, "--timeout", *request.timeout);
  if (request.thorough) words.emplace_back("--thorough");
  return words;
}

}  // namespace

Words command_for_failure(const CheckRequest& request, const CheckRow& row) {
  Words words = common_words(request, program_invocation_name, {row.variant});
  add(words, "--only", row.check->name);
  if (!row.check->expected) add(words, "--size", row.finding.length);
  return words;
}

Words command_for_variants(const CheckRequest& request, const std::string& program,
                           const Variants& variants, const char* last) {
  Words words = common_words(request, program, variants);
  for (const Op op : request.selection.ops) add(words, "--op", name_of(op));
  for (const Type type : request.selection.types) add(words, "--type", name_of(type));
  for (const Index n : request.selection.sizes) add(words, "--size", n);
  for (const std::string& pattern : request.only) add(words, "--only", pattern);
  words.emplace_back(last);
  return words;
}

}  // namespace dotbench::bench
