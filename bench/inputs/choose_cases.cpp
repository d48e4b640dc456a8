#include "inputs/choose_cases.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <functional>
#include <map>
#include <utility>

#include "inputs/pattern_files.hpp"
#include "model/names.hpp"

namespace dotbench::bench {
namespace {

using Cases = std::vector<Case>;

constexpr double kUsualCondition = 1e8;

bool takes_batch(const Case& c) { return operation(c.op).takes_batch; }

bool has_index_order(const Operation& op) { return op.takes_index && !op.takes_starts; }
bool has_lengths(const Operation& op) { return op.takes_starts && !op.takes_index; }
bool has_optional_y(const Operation& op) { return op.with_y || op.without_y; }

// Gives a case the value numbered `i` of a flag, and says whether it had that value already.
using Assign = std::function<bool(Case&, std::size_t i)>;

template <class Member, class Value>
bool replace(Member& member, const Value& value) {
  return std::exchange(member, value) == value;
}

void narrow(Cases& cases, std::size_t values, const Assign& assign) {
  if (values == 0) return;
  Cases narrowed;
  for (std::size_t i = 0; i < values; ++i) {
    Cases changed = cases;
    Cases matching;
    for (Case& c : changed) {
      if (assign(c, i)) matching.push_back(c);
    }
    const Cases& kept = matching.empty() ? changed : matching;
    narrowed.insert(narrowed.end(), kept.begin(), kept.end());
  }
  cases = std::move(narrowed);
}

bool assign_size(Case& c, Index n) {
  const Index had = c.shapes.empty() ? c.n : size_of(problem_of(c));
  if (c.on_cpu == OnCpu::never && c.result_on == ResultOn::device) c.on_cpu = OnCpu::without_gpu;
  if (had == n) return true;
  if (n > kCpuTerms) c.on_cpu = std::max(c.on_cpu, OnCpu::without_gpu);
  if (takes_batch(c)) c.batch = std::max<Index>(c.batch * c.n / std::max<Index>(n, 1), 1);
  c.n = n;
  c.shapes.clear();
  c.slices.clear();
  c.axes.clear();
  return false;
}

// Operations that no suite was asked for get sizes that suit them.
Cases own_cases(const std::vector<Op>& ops) {
  Cases cases;
  for (const Op op : ops.empty() ? std::vector<Op>{kDefaultOp} : ops) {
    for (Case c : plain_cases()) {
      c.op = op;
      if (operation(op).adapt(c)) cases.push_back(c);
    }
  }
  return cases;
}

bool has_case_of(Op op, const Cases& cases) {
  return std::any_of(cases.begin(), cases.end(), [&](const Case& c) { return c.op == op; });
}

Cases suite_cases(const CaseChoice& choice) {
  constexpr const char* kOtherSuites[] = {"ops", "reductions"};
  Cases cases = (choice.suite != nullptr ? *choice.suite : find_suite("default")).cases();
  const std::vector<Op>& ops = choice.selection.ops;
  if (ops.empty()) return cases;
  for (const char* name : kOtherSuites) {
    for (const Case& c : choice.suite == nullptr ? find_suite(name).cases() : Cases{}) {
      if (c.op != kDefaultOp) cases.push_back(c);
    }
  }
  cases.erase(
      std::remove_if(cases.begin(), cases.end(), [&](const Case& c) { return !admits(ops, c.op); }),
      cases.end());
  for (const Op op : ops) {
    if (has_case_of(op, cases)) continue;
    if (choice.suite == nullptr) {
      for (const Case& c : own_cases({op})) cases.push_back(c);
      continue;
    }
    std::string advice = "Leave";
    for (const char* name : kOtherSuites) {
      if (has_case_of(op, find_suite(name).cases()))
        advice = fmt::format("Use --suite {}, or leave", name);
    }
    throw UsageError(fmt::format("the suite {} has no {} case. {} --suite out.", choice.suite->name,
                                 name_of(op), advice));
  }
  return cases;
}

void apply_layout_flags(const Input& input, Case& c) {
  c.eps = input.eps.value_or(c.eps);
  c.incx = input.incx.value_or(c.incx);
  c.incy = input.incy.value_or(c.incy);
  c.index.base = input.base.value_or(c.index.base);
  c.index.bits = input.index_bits.value_or(c.index.bits);
  if (!input.axes.empty() && (operation(c.op).accepts_axis || operation(c.op).only_last_axis))
    c.axes = input.axes;
  if (input.ddof && operation(c.op).takes_ddof) c.ddof = *input.ddof;
  if (!input.offsets.empty()) c.offsets = input.offsets;
  if (!input.orders.empty()) c.orders = input.orders;
  if (!input.shapes.empty()) c.shapes = input.shapes;
  if (!input.shapes.empty() || !input.slices.empty()) c.slices = input.slices;
}

// A flag that changed nothing would let the user believe in a case that never ran.
void reject_idle_flags(const CaseChoice& choice, const Cases& cases) {
  const Input& input = choice.input;
  const auto any = [&](const Property& property) {
    return std::any_of(cases.begin(), cases.end(),
                       [&](const Case& c) { return property(operation(c.op)); });
  };
  const auto need = [&](bool given, const Property& property, const char* flags) {
    if (given && !any(property))
      throw UsageError(fmt::format("{} to --op {}.", flags, listed(ops_with(property))));
  };
  need(input.base || input.index_bits, &Operation::has_indices, "--base and --index-bits belong");
  need(!choice.index_orders.empty(), has_index_order, "--index-order belongs");
  need(!choice.lengths.empty(), has_lengths, "--lengths belongs");
  need(!input.outputs.empty(), &Operation::has_free_outputs, "--outputs belongs");
  need(!input.matrix.empty(), &Operation::takes_sparse_matrix, "--matrix belongs");
  need(choice.with_y, has_optional_y, "--with-y belongs");
  need(!input.axes.empty() && !any(&Operation::only_last_axis), &Operation::accepts_axis,
       "--axis belongs");
  need(input.ddof.has_value(), &Operation::takes_ddof, "--ddof belongs");
  need(input.eps.has_value(), &Operation::takes_eps, "--eps belongs");
  need(!choice.batches.empty(), &Operation::takes_batch, "--batch belongs");
  const auto is_conditioned = [](const Case& c) { return c.recipe.data == Data::ill_conditioned; };
  if (!choice.conditions.empty() && std::none_of(cases.begin(), cases.end(), is_conditioned))
    throw UsageError("--condition belongs to --data ill_conditioned.");
  const bool any_y = any(&Operation::reads_y);
  if (!any_y && !cases.empty()) reject_flags_of_y(input, cases[0].op);
  if (!choice.selection.strides.empty() && input.incx && (input.incy || !any_y)) {
    throw UsageError("--incx and --incy leave --stride no vector to step through. Leave it out.");
  }
  if (!input.shapes.empty() &&
      (input.n || !choice.selection.sizes.empty() || !choice.batches.empty())) {
    throw UsageError("--shape already gives the size. Leave out --size, --n and --batch.");
  }
}

void narrow_by_data(const CaseChoice& choice, Cases& cases) {
  std::vector<Data> data = choice.selection.data;
  if (data.empty() && !choice.conditions.empty()) data = {Data::ill_conditioned};
  narrow(cases, data.size(), [&](Case& c, std::size_t i) {
    if (c.recipe.condition == 0) c.recipe.condition = kUsualCondition;
    return replace(c.recipe.data, data[i]);
  });
  narrow(cases, choice.conditions.size(),
         [&](Case& c, std::size_t i) { return replace(c.recipe.condition, choice.conditions[i]); });
  for (Case& c : cases) {
    if (c.recipe.data != Data::ill_conditioned) c.recipe.condition = 0;
    c.recipe.seed = choice.selection.seed;
  }
}

void narrow_by_pattern(const CaseChoice& choice, Cases& cases) {
  const Input& input = choice.input;
  narrow(cases, choice.index_orders.size(), [&](Case& c, std::size_t i) {
    return !operation(c.op).takes_starts && replace(c.index.order, choice.index_orders[i]);
  });
  narrow(cases, choice.lengths.size(), [&](Case& c, std::size_t i) {
    return has_lengths(operation(c.op)) && replace(c.lengths, choice.lengths[i]);
  });
  narrow(cases, input.has_pattern_files() ? 0 : input.outputs.size(), [&](Case& c, std::size_t i) {
    return operation(c.op).has_free_outputs() && replace(c.outputs, input.outputs[i]);
  });
  const std::optional<Arrangement> matrix = generated_matrix(input.matrix);
  narrow(cases, matrix ? 1 : 0, [&](Case& c, std::size_t /*i*/) {
    return operation(c.op).takes_sparse_matrix && replace(c.matrix, *matrix);
  });
  for (Case& c : cases) c.op = choice.with_y ? operation(c.op).with_y.value_or(c.op) : c.op;
}

std::string file_names(const Input& input) {
  std::vector<std::string> names;
  for (const std::string& path : input.files()) {
    if (!path.empty()) names.push_back(std::filesystem::path(path).filename());
  }
  return fmt::format("{}", fmt::join(names, ","));
}

std::vector<Op> ops_for_files(const CaseChoice& choice) {
  const std::vector<Op>& ops = choice.selection.ops;
  return ops.empty() ? std::vector<Op>{implied_op(choice.input)} : ops;
}

// The user's indices or starts, with generated values.
Cases cases_on_pattern(const CaseChoice& choice) {
  if (choice.suite != nullptr || !choice.selection.sizes.empty() || choice.input.n ||
      !choice.index_orders.empty() || !choice.lengths.empty()) {
    throw UsageError(
        "--index and --starts give the size and the order. Leave out --suite, --size, --n, "
        "--index-order and --lengths. --shape gives x rows.");
  }
  Cases cases;
  for (const Op op : ops_for_files(choice)) {
    if (!operation(op).is_ragged) throw UsageError("the file that holds x is missing");
    Case c;
    c.op = op;
    c.files = file_names(choice.input);
    use_pattern_files(choice.input, c);
    for (const Type type : {Type::f32, Type::f64}) cases.emplace_back(c).type = type;
  }
  return cases;
}

Cases generated_cases(const CaseChoice& choice) {
  const Selection& s = choice.selection;
  Cases cases = choice.input.has_pattern_files() ? cases_on_pattern(choice)
                : describes_own_cases(choice)    ? own_cases(s.ops)
                                                 : suite_cases(choice);
  if (!choice.input.axes.empty() && choice.input.shapes.empty()) {
    narrow(cases, 1, [&](Case& c, std::size_t /*i*/) {
      return !c.axes.empty() &&
             problem_of(c).axis == Axes(choice.input.axes, problem_of(c).x.layout);
    });
  }
  std::vector<Index> sizes = s.sizes;
  if (choice.input.n) sizes.push_back(*choice.input.n);
  narrow(cases, s.types.size(),
         [&](Case& c, std::size_t i) { return replace(c.type, s.types[i]); });
  narrow_by_data(choice, cases);
  narrow(cases, sizes.size(), [&](Case& c, std::size_t i) { return assign_size(c, sizes[i]); });
  narrow(cases, s.strides.size(), [&](Case& c, std::size_t i) {
    const bool had_x = replace(c.incx, s.strides[i]);
    return replace(c.incy, s.strides[i]) && had_x;
  });
  narrow(cases, choice.batches.size(),
         [&](Case& c, std::size_t i) { return replace(c.batch, choice.batches[i]); });
  narrow_by_pattern(choice, cases);
  for (Case& c : cases) apply_layout_flags(choice.input, c);
  reject_idle_flags(choice, cases);
  return cases;
}

bool has_files(const Input& input) {
  return !input.x_file.empty() || !input.y_file.empty() || !input.matrix_file().empty();
}

Cases stored_cases(const CaseChoice& choice) {
  const Selection& s = choice.selection;
  const Input& input = choice.input;
  if (choice.suite != nullptr || !s.sizes.empty() || !s.strides.empty() || !s.data.empty() ||
      !choice.batches.empty() || !choice.conditions.empty() || !choice.index_orders.empty()) {
    throw UsageError(
        "--suite, --size, --stride, --data, --batch, --condition and --index-order describe "
        "generated data. With --x, use --n, --incx, --incy, --shape and --slice.");
  }
  if (!choice.lengths.empty() || choice.with_y)
    throw UsageError(
        "--lengths and --with-y describe generated data. With --x, use --starts and --y.");
  std::vector<std::optional<Type>> types(s.types.begin(), s.types.end());
  if (types.empty()) types.emplace_back();
  Cases cases;
  for (const Op op : ops_for_files(choice)) {
    for (const std::optional<Type>& type : types) {
      Case& c = cases.emplace_back();
      c.stored = std::make_shared<const Problem>(load_problem(input, op, type));
      c.op = c.stored->op;
      c.type = c.stored->type;
      c.files = file_names(input);
      apply_layout_flags(input, c);
    }
  }
  return cases;
}

// Calls that follow each other find their input in the cache, and are timed by the device.
void narrow_by_timing(const CaseChoice& choice, Cases& cases) {
  const Selection& s = choice.selection;
  const auto is_many = [](const Case& c) { return c.timing != TimingMode::call; };
  narrow(cases, choice.timings.size(),
         [&](Case& c, std::size_t i) { return replace(c.timing, choice.timings[i]); });
  if (!admits(s.caches, Cache::hot) || !admits(s.results_on, ResultOn::device)) {
    if (!choice.timings.empty() && std::any_of(cases.begin(), cases.end(), is_many)) {
      throw UsageError(
          "--timing stream and graph repeat a call on the device, so its input is hot and its "
          "result stays there. Leave out --cache cold and --result-on host.");
    }
    cases.erase(std::remove_if(cases.begin(), cases.end(), is_many), cases.end());
  }
  for (Case& c : cases) {
    if (!is_many(c)) continue;
    c.cache = Cache::hot;
    c.result_on = ResultOn::device;
  }
}

}  // namespace

bool describes_own_cases(const CaseChoice& choice) {
  const Selection& s = choice.selection;
  const Input& input = choice.input;
  return choice.suite == nullptr &&
         (has_files(input) || input.has_pattern_files() || !input.outputs.empty() ||
          !s.sizes.empty() || !s.strides.empty() || !s.data.empty() || input.n || input.incx ||
          input.incy || !input.offsets.empty() || !input.shapes.empty() || !choice.shapes.empty() ||
          !input.slices.empty() || !choice.batches.empty() || !choice.conditions.empty());
}

std::vector<Case> choose_cases(const CaseChoice& choice) {
  const Selection& s = choice.selection;
  Cases cases;
  for (const std::vector<Shape>& shapes :
       choice.shapes.empty() ? ShapeLists{choice.input.shapes} : choice.shapes) {
    CaseChoice one = choice;
    one.input.shapes = shapes;
    for (Case& c : has_files(one.input) ? stored_cases(one) : generated_cases(one))
      cases.push_back(std::move(c));
  }
  narrow(cases, s.results_on.size(), [&](Case& c, std::size_t i) {
    if (s.results_on[i] == ResultOn::host) c.on_cpu = OnCpu::without_gpu;
    return replace(c.result_on, s.results_on[i]);
  });
  narrow(cases, s.caches.size(),
         [&](Case& c, std::size_t i) { return replace(c.cache, s.caches[i]); });
  narrow_by_timing(choice, cases);
  narrow(cases, s.launches.size(), [&](Case& c, std::size_t i) {
    c.launch = s.launches[i];
    return false;
  });

  // Of cases that have become the same, the one that runs on the most devices stays.
  Cases distinct;
  std::map<std::string, std::size_t> places;
  for (Case& c : cases) {
    if (s.threads_chosen) c.threads = s.threads;
    const auto [place, is_new] = places.emplace(case_id(c), distinct.size());
    if (is_new) distinct.push_back(c);
    OnCpu& on_cpu = distinct[place->second].on_cpu;
    on_cpu = std::min(on_cpu, c.on_cpu);
  }
  return distinct;
}

}  // namespace dotbench::bench
