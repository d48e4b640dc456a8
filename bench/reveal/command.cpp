#include "reveal/command.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "devices/cpu_device.hpp"
#include "engine/engine.hpp"
#include "judge/order/tree_file.hpp"
#include "model/names.hpp"
#include "support/build_info.hpp"
#include "support/output.hpp"
#include "variants/cpu_entries.hpp"

namespace dotbench::bench {
namespace {

// It takes some ten calls for each term, and each call takes longer with the length.
constexpr Index kMostTerms = Index{1} << 18;
constexpr double kTimeoutSeconds = 20;

Problem problem_of(const RevealRequest& request) {
  const auto ops = ops_with(&Operation::has_tree);
  if (!admits(ops, request.op)) throw UsageError("reveal takes --op " + listed(ops, "or") + ".");
  if (request.type != Type::f32 && request.type != Type::f64)
    throw UsageError("reveal takes --type f32 or f64.");
  if (request.size < 3 || request.size > kMostTerms) {
    throw UsageError(
        fmt::format("reveal needs a --size from 3 to {}: an order holds for one length, and "
                    "finding it takes about ten calls for each term.",
                    format_size(kMostTerms)));
  }
  if (request.selection.launches.size() > 1) throw UsageError("reveal takes one --launch.");
  const Array vector = generated_vector(request.size);
  return {request.op, request.type,
          vector,     operation(request.op).reads_y ? vector : Array{},
          {},         {Data::uniform, request.selection.seed}};
}

// Without --variant, the user's kernels that take the call.
Variants choose_variants(const Selection& selection, Engine& engine, const Call& call) {
  Variants chosen;
  for (const Variant* variant : selected_variants(engine.table(), selection)) {
    if (selection.variants.empty() && (!variant->is_users() || refusal_of(*variant, call)))
      continue;
    if (variant->role == Role::floor) throw UsageError(variant->name + " adds nothing.");
    if (const Refusal refusal = refusal_of(*variant, call))
      throw UsageError(variant->name + " " + *refusal + ".");
    chosen.push_back(variant);
  }
  if (chosen.empty() || chosen.size() > 2) {
    throw UsageError(
        fmt::format("reveal takes one kernel, or two to compare, and {} are chosen that take this "
                    "call. Name them with --variant or --kernel.",
                    chosen.size()));
  }
  // In the order of the flag, since a file's tree is the first one's.
  if (!selection.variants.empty() && !is_named(*chosen[0], {selection.variants[0]}))
    std::reverse(chosen.begin(), chosen.end());
  return engine.usable(chosen);
}

std::string library_of(const Job& job, const GpuState& gpu) {
  const auto fact = [&](const char* key) { return std::get<std::string>(gpu.facts.at(key)); };
  if (job.variant->file.is_python)
    return job.variant->framework + (job.variant->on_gpu() ? ", driver " + fact("driver") : "");
  std::string text = fmt::format("dotbench {} ({})", build_info::version, build_info::commit);
  if (job.options.launch) text += ", --launch " + name_of(*job.options.launch);
  if (job.variant->on_gpu())
    return text +
           fmt::format(", CUDA {}, cuBLAS {}, CCCL {}", fact("cuda"), fact("cublas"), fact("cccl"));
#ifdef DOTBENCH_HAS_OPENBLAS
  if (job.variant->role == Role::baseline) text += ", " + openblas_version();
#endif
  return text + fmt::format(", --threads {}", job.options.threads);
}

std::string describe_products(const Tree& tree) {
  const auto fused = std::count(tree.fused.begin(), tree.fused.end(), true);
  if (fused == 0) return "each is rounded, and then added";
  return fmt::format("{} of {} are added unrounded, as by a fused multiply-add", fused,
                     tree.terms());
}

std::string describe(const Revelation& kernel) {
  const RecoveredOrder& order = kernel.order;
  std::string text =
      fmt::format("{}: {} of {} {} terms, on {}\n", kernel.variant, name_of(kernel.op),
                  format_size(kernel.n), name_of(kernel.type), kernel.device);
  const auto line = [&](const char* label, const std::string& words) {
    text += fmt::format("  {:<9} {}\n", label, words);
  };
  line("order", summary_of(order));
  if (order.finding == RecoveredOrder::proven) {
    line("depth",
         fmt::format("at most {} additions between a term and the result", order.tree.depth()));
    if (operation(kernel.op).reads_y) line("products", describe_products(order.tree));
    int widest = 0;
    for (const Tree::Addition& addition : order.tree.additions)
      widest = std::max(widest, addition.bits);
    line("bits", fmt::format("{} of each input, and {}{} of each sum", order.input_bits,
                             order.accumulator_bits,
                             widest > order.accumulator_bits ? fmt::format(" to {}", widest) : ""));
  }
  if (order.trials > 0 && order.same_bits == order.trials) {
    line("proof", fmt::format("the kernel's very bits for {} of {} fresh inputs", order.same_bits,
                              order.trials));
  }
  return text;
}

}  // namespace

ExitStatus reveal_command(const RevealRequest& request) {
  const Selection& selection = request.selection;
  Job job{nullptr, std::make_shared<const Problem>(problem_of(request))};
  job.options.threads = selection.threads;
  if (!selection.launches.empty()) job.options.launch = selection.launches[0];
  Engine engine(selection, kTimeoutSeconds);
  const std::optional<OutputFile> out = output_if_named(request.out, engine.source_files());
  std::vector<Revelation> kernels;
  for (const Variant* variant :
       choose_variants(selection, engine, describe_call(*job.problem, job.options))) {
    job.variant = variant;
    Outcome outcome = engine.run(job.with(StructureTest{0, 1}));
    if (outcome.verdict.passed()) outcome = engine.run(job.with(RevealOrder{}));
    if (outcome.verdict.status() == Status::skipped)
      throw UsageError(variant->name + " " + outcome.verdict.reason() + ".");
    if (outcome.verdict.failed()) {
      print(fmt::format("{}: {}: {}\n`dotbench check` can say more.\n", variant->name,
                        name_of(outcome.verdict.status()), outcome.verdict.reason()));
      return kFinding;
    }
    const GpuState gpu = engine.gpu_state();
    kernels.push_back(
        {variant->name, request.op, request.type, request.size,
         variant->on_gpu() ? std::get<std::string>(gpu.facts.at("device")) : cpu_model(),
         library_of(job, gpu), std::move(outcome.order)});
    print(describe(kernels.back()));
  }
  if (kernels.size() == 2)
    print("\nCompared: " + compare_orders(kernels[0], kernels[1]).text + ".\n");
  if (out) out->write(tree_file_text(kernels));
  return kAllWell;
}

}  // namespace dotbench::bench
