#include "inputs/pattern_files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "inputs/files/array_file.hpp"
#include "inputs/files/matrix_market.hpp"
#include "model/case.hpp"
#include "model/names.hpp"
#include "support/host_limits.hpp"

namespace dotbench::bench {
namespace {

// One stray index must not ask for more outputs than the judge has memory for.
void require_room(const std::string& name, Index outputs) {
  constexpr std::size_t kBytesPerOutput = 64;
  if (static_cast<std::size_t>(outputs) <= free_host_bytes() / kBytesPerOutput) return;
  throw UsageError(fmt::format(
      "{}: it needs {} outputs or columns, too many for this host's memory", name, outputs));
}

void read_matrix(const Input& input, LoadedPattern& loaded) {
  if (input.matrix_file().empty()) {
    throw UsageError(
        fmt::format("--matrix {} is generated, and so is its vector. Here, give a "
                    "MatrixMarket file.",
                    input.matrix));
  }
  PatternRecipe recipe;
  std::vector<files::MatrixMarketFile::Entry> entries;
  try {
    files::MatrixMarketFile file(input.matrix);
    require_room(input.matrix, std::max(file.rows, file.columns));
    entries = file.read_entries();
    recipe = {Arrangement::stored, static_cast<Index>(entries.size()), file.rows, file.columns};
    if (file.field == "pattern")
      loaded.notes.emplace_back(input.matrix, "a pattern's entries are 1");
  } catch (const std::runtime_error& error) {
    throw UsageError(error.what());
  }
  recipe.starts.resize(recipe.outputs + 1);
  for (const auto& entry : entries) {
    ++recipe.starts[entry.row + 1];
    recipe.index.push_back(entry.column);
    loaded.values.push_back(entry.value);
  }
  std::partial_sum(recipe.starts.begin(), recipe.starts.end(), recipe.starts.begin());
  const auto repeats = [](const auto& a, const auto& b) { return !(a < b); };
  if (const auto at = std::adjacent_find(entries.begin(), entries.end(), repeats);
      at != entries.end()) {
    loaded.notes.emplace_back(input.matrix,
                              "entries that repeat, as " + at->place() + " does, are added");
  }
  loaded.base = input.base.value_or(0);
  loaded.pattern = make_pattern(std::move(recipe));
}

PatternRecipe read_lists(const Input& input, const Operation& op, LoadedPattern& loaded) {
  const auto read = [&](const char* flag, const std::string& name) {
    if (name.empty())
      throw UsageError(fmt::format("with your own files, {} needs {}", op.name, flag));
    IndexList list = read_index_list(name, input);
    if (list.values.empty()) throw UsageError(name + ": the array is empty");
    for (const std::string& note : list.contents->notes) loaded.notes.emplace_back(name, note);
    return list;
  };
  PatternRecipe recipe;
  loaded.base = input.base.value_or(0);
  if (op.takes_starts) {
    recipe.starts = read("--starts", input.starts_file).values;
    if (!input.base && recipe.starts[0] == 1) {
      loaded.base = 1;
      loaded.notes.emplace_back(input.starts_file, "it begins with 1, so the base is 1");
    }
    recipe.rows = std::max(recipe.starts.back(), Index{loaded.base}) - loaded.base;
  }
  if (op.takes_index) {
    IndexList list = read("--index", input.index_file);
    recipe.index = std::move(list.values);
    recipe.rows = static_cast<Index>(recipe.index.size());
    loaded.index = list.contents;
  }
  return recipe;
}

void read_indices(const Input& input, const Operation& op, std::optional<Index> columns,
                  LoadedPattern& loaded) {
  const PatternRecipe lists = read_lists(input, op, loaded);
  const std::string& name = op.takes_starts ? input.starts_file : input.index_file;
  const auto [least, largest] = std::minmax_element(lists.index.begin(), lists.index.end());
  const auto with_base = [&, largest = largest](int base) {
    PatternRecipe recipe = lists;
    if (op.takes_index) {
      const Index reached = std::clamp<Index>(*largest, 0, kMostElements) + 1 - base;
      Index& limit = op.takes_starts ? recipe.columns : recipe.outputs;
      limit = input.outputs.empty() ? columns.value_or(reached) : input.outputs[0];
      require_room(input.index_file, limit);
    }
    return stored_pattern(std::move(recipe), base);
  };
  try {
    loaded.pattern = with_base(loaded.base);
  } catch (const LayoutError& error) {
    const std::string cause = (op.takes_index && op.takes_starts ? "" : name + ": ") + error.what();
    if (op.takes_starts) throw UsageError(cause);
    try {
      loaded.pattern = with_base(loaded.base = 1 - loaded.base);
    } catch (const LayoutError&) {
      throw UsageError(cause);
    }
    loaded.overrun = fmt::format("{}; all fit with --base {}", cause, loaded.base);
  }
  if (op.takes_starts || !input.outputs.empty()) return;
  const bool may_count_from_1 = !input.base && *least > 0;
  loaded.notes.emplace_back(
      name,
      fmt::format("its largest index makes {} outputs{}", loaded.pattern->outputs(),
                  may_count_from_1 ? ". None is 0: if they count from 1, pass --base 1" : ""));
}

}  // namespace

IndexList read_index_list(const std::string& name, const Input& input) {
  files::ArrayFile file(name);
  if (file.is_raw() && !input.index_bits)
    throw UsageError(file.name() + ": raw indices need --index-bits 32 or 64");
  const Scalar scalar = file.is_raw() && input.index_bits == 32 ? Scalar::i32 : Scalar::i64;
  IndexList list{{},
                 std::make_shared<files::Contents>(
                     std::move(file).read({{scalar}, input.decimal, false, free_host_bytes()}))};
  const Shape& shape = list.contents->shape;
  const Index size = dense_layout(shape, Order::row).size();
  if (size != *std::max_element(shape.begin(), shape.end()))
    throw UsageError(name + ": the indices must be one list");
  const std::vector<std::byte> bytes = std::move(list.contents->bytes);
  const auto take = [&](const auto* first) { list.values.assign(first, first + size); };
  if (scalar == Scalar::i32) take(reinterpret_cast<const std::int32_t*>(bytes.data()));
  if (scalar == Scalar::i64) take(reinterpret_cast<const Index*>(bytes.data()));
  return list;
}

LoadedPattern load_pattern(const Input& input, Op op, std::optional<Index> columns) {
  LoadedPattern loaded;
  if (input.matrix.empty()) {
    read_indices(input, operation(op), columns, loaded);
  } else {
    read_matrix(input, loaded);
  }
  const PatternRecipe& recipe = loaded.pattern->recipe();
  const Index largest = std::max({recipe.rows, recipe.outputs, recipe.columns});
  loaded.bits = input.index_bits.value_or(largest < INT32_MAX ? 32 : 64);
  return loaded;
}

void use_pattern_files(const Input& input, Case& c) {
  reject_idle_pattern_flags(input, c.op);
  const LoadedPattern loaded = load_pattern(input, c.op);
  if (!loaded.overrun.empty()) throw UsageError(loaded.overrun);
  for (const auto& [name, note] : loaded.notes)
    fmt::print(stderr, "dotbench: {}: {}\n", name, note);
  c.pattern = loaded.pattern;
  c.n = operation(c.op).takes_sparse_matrix ? c.pattern->outputs() : c.pattern->rows();
  c.index.base = loaded.base;
  c.index.bits = loaded.bits;
}

Case case_to_check(const Input& input, const std::vector<Op>& ops) {
  Case c;
  c.op = ops.empty() ? implied_op(input) : ops[0];
  if (ops.size() > 1 || !operation(c.op).is_ragged) {
    throw UsageError("with --index, --starts or --matrix, check takes one --op of " +
                     listed(ops_with(&Operation::is_ragged)) + ".");
  }
  use_pattern_files(input, c);
  return c;
}

}  // namespace dotbench::bench
