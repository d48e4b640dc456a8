#include "judge/order/tree_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "judge/judged_operation.hpp"
#include "model/names.hpp"
#include "model/values_json.hpp"
#include "support/json_file.hpp"

namespace dotbench::bench {
namespace {

constexpr int kFormat = 1;
constexpr const char* kFormatKey = "dotbench_tree_format";
constexpr Index kAlignment = 256;  // Of every operand that reveal makes.

constexpr std::array kInputRoundings = {"ties_to_even", "ties_away", "toward_zero"};

OrderedJson json_of(const Revelation& kernel) {
  const RecoveredOrder& order = kernel.order;
  const bool proven = order.finding == RecoveredOrder::proven;
  const bool independent = order.finding == RecoveredOrder::correctly_rounded;
  const auto if_known = [](int number) { return number > 0 ? OrderedJson(number) : OrderedJson(); };
  OrderedJson json = {{kFormatKey, kFormat},
                      {"variant", kernel.variant},
                      {"op", name_of(kernel.op)},
                      {"type", name_of(kernel.type)},
                      {"n", kernel.n},
                      {"alignment", kAlignment},
                      {"device", kernel.device},
                      {"library", kernel.library},
                      {"fixed_order", proven || independent},
                      {"order_independent", independent},
                      {"depth", if_known(proven ? order.tree.depth() : 0)},
                      {"input_bits", if_known(order.input_bits)},
                      {"accumulator_bits", if_known(order.accumulator_bits)},
                      {"trials", order.trials},
                      {"same_bits", order.same_bits},
                      {"summary", summary_of(order)}};
  if (!proven) return json;
  for (const Stage& stage : stages_of(order.tree)) {
    constexpr std::array kKinds = {"in_order", "pairwise", "remainder"};
    json["stages"].push_back(
        {{"kind", kKinds.at(stage.kind)}, {"count", stage.count}, {"terms", stage.terms}});
  }
  json["input_rounding"] = kInputRoundings.at(order.tree.input_rounding);
  json["fused"] = std::vector<int>(order.tree.fused.begin(), order.tree.fused.end());
  OrderedJson& additions = json["additions"];
  for (const auto& [left, right, bits] : order.tree.additions)
    additions.push_back({left, right, bits});
  return json;
}

// Each node but the last must be added just once, and after it is made.
Tree tree_in(const nlohmann::json& file, Index n) {
  Tree tree;
  tree.input_bits = file.at("input_bits");
  const auto rounding = std::find(kInputRoundings.begin(), kInputRoundings.end(),
                                  file.at("input_rounding").get<std::string>());
  if (rounding == kInputRoundings.end()) throw UsageError("its input_rounding is not a known one");
  tree.input_rounding = static_cast<Tree::InputRounding>(rounding - kInputRoundings.begin());
  for (const int fused : file.at("fused").get<std::vector<int>>()) tree.fused.push_back(fused != 0);
  std::vector<bool> used(tree.terms());
  const auto use = [&](std::size_t node) {
    return node < used.size() && !used[node] && (used[node] = true);
  };
  const auto is_width = [](int bits) { return bits >= 1 && bits <= 64; };
  bool whole = tree.terms() == n && is_width(tree.input_bits);
  for (const auto& [left, right, bits] :
       file.at("additions").get<std::vector<std::array<int, 3>>>()) {
    whole = whole && use(left) && use(right) && is_width(bits);
    tree.additions.push_back({left, right, bits});
    used.push_back(false);
  }
  if (!whole || tree.root() != 2 * n - 2)
    throw UsageError("its additions do not add each term once");
  return tree;
}

Revelation read_tree(const std::string& path) {
  const nlohmann::json file = read_json_file(path);
  if (!file.contains(kFormatKey)) throw UsageError("it was not written by `dotbench reveal --out`");
  if (file[kFormatKey] != kFormat)
    throw UsageError("it has another format than this version reads. Update dotbench");
  if (!file.contains("additions"))
    throw UsageError("it holds no tree: " + file.at("summary").get<std::string>());
  Revelation kernel{file.at("variant"),
                    parse_op(file.at("op").get<std::string>()),
                    parse_type(file.at("type").get<std::string>()),
                    file.at("n"),
                    file.at("device"),
                    file.at("library"),
                    {RecoveredOrder::proven}};
  kernel.order.tree = tree_in(file, kernel.n);
  return kernel;
}

void require_fit(const Revelation& kernel, const Problem& problem) {
  const auto describe = [](Op op, Type type, Index n) {
    return fmt::format("a {} of {} {} terms", name_of(op), n, name_of(type));
  };
  const std::string theirs = describe(kernel.op, kernel.type, kernel.n);
  const std::string ours = describe(problem.op, problem.type, extent_of(problem).length);
  if (theirs != ours)
    throw UsageError(fmt::format("it holds for {}, and this is {}", theirs, ours));
  const bool revealed =
      judged(kernel.op).has_tree && type_of(natural_scalar(kernel.type)) == kernel.type;
  if (!revealed) throw UsageError("trees are for dots and sums of f32 and f64");
  for (const Array* array : {&problem.x, &array_of(problem, second_side(problem))}) {
    const bool aligned =
        array->offset * static_cast<Index>(size_of(problem.type)) % kAlignment == 0;
    if (array->layout.rank == 1 && array->layout.strides[0] == 1 && aligned) continue;
    throw UsageError(
        fmt::format("it holds for contiguous vectors that are aligned to {} bytes, and other "
                    "layouts may be added in another order",
                    kAlignment));
  }
}

}  // namespace

std::string summary_of(const RecoveredOrder& order) {
  switch (order.finding) {
    case RecoveredOrder::proven:
      return describe_order(order.tree);
    case RecoveredOrder::correctly_rounded:
      return "independent of order: the result is correctly rounded";
    case RecoveredOrder::varies:
      return "no fixed order: the same input gives different bits from call to call";
    case RecoveredOrder::replay_differs:
      return fmt::format(
          "no proven order: a tree was found, but gave the kernel's bits for only {} of {} inputs",
          order.same_bits, order.trials);
    case RecoveredOrder::no_tree:
      break;
  }
  return "no fixed tree of additions: the order depends on the values, or the sum is compensated, "
         "is too narrow to count its terms, or adds several at once";
}

OrderComparison compare_orders(const Revelation& a, const Revelation& b) {
  const auto both = [&](RecoveredOrder::Finding finding) {
    return a.order.finding == finding && b.order.finding == finding;
  };
  if (both(RecoveredOrder::correctly_rounded))
    return {true, "both are correctly rounded, so their bits agree"};
  if (!both(RecoveredOrder::proven)) return {std::nullopt, "there are no two trees to compare"};
  const auto difference = first_difference(a.order.tree, a.variant, b.order.tree, b.variant);
  return {!difference,
          difference.value_or("they add in the same order and round alike, so their bits agree")};
}

std::string tree_file_text(const std::vector<Revelation>& kernels) {
  OrderedJson json = json_of(kernels[0]);
  if (kernels.size() == 2) {
    const OrderComparison comparison = compare_orders(kernels[0], kernels[1]);
    json["same_order"] = comparison.same ? OrderedJson(*comparison.same) : OrderedJson();
    json["comparison"] = comparison.text;
    json["other"] = json_of(kernels[1]);
  }
  return json_text(json) + "\n";
}

Revelation read_tree_for(const std::string& path, const Problem& problem) {
  try {
    Revelation kernel = read_tree(path);
    require_fit(kernel, problem);
    return kernel;
  } catch (const UsageError& error) {
    throw UsageError(fmt::format("--tree {}: {}.", path, error.what()));
  } catch (const nlohmann::json::exception& error) {
    throw UsageError(fmt::format("--tree {} is damaged: {:.200}", path, error.what()));
  }
}

}  // namespace dotbench::bench
