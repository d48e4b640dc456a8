// Reads {"cases": [...]}. docs/formats.md describes the format.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <nlohmann/json.hpp>
#include <set>

#include "check/check.hpp"
#include "judge/judged_operation.hpp"
#include "model/names.hpp"
#include "support/json_file.hpp"
#include "support/shared_memory.hpp"

namespace dotbench::bench {
namespace {

using Json = nlohmann::json;

constexpr Index kMostNumbers = Index{1} << 48;

// Runs `read`, and says where it was if that fails.
template <class Read>
auto within(const std::string& place, const Read& read) {
  try {
    return read();
  } catch (const UsageError& error) {
    throw UsageError(place + ": " + error.what());
  } catch (const LayoutError& error) {
    throw UsageError(place + ": " + error.what());
  }
}

// Never dump(): a deeply nested value would overflow the stack.
[[noreturn]] void wrong_kind(const Json& value, const char* wanted) {
  throw UsageError(fmt::format("expected {}, not {}", wanted,
                               value.is_structured() ? std::string("this ") + value.type_name()
                                                     : value.dump().substr(0, 40)));
}

// A misspelt key would otherwise change an operand without a word.
void require_object(const Json& object, const std::set<std::string>& keys) {
  if (!object.is_object()) wrong_kind(object, "an object");
  for (const auto& item : object.items()) {
    if (keys.count(item.key()) != 0) continue;
    throw UsageError(
        fmt::format("unknown key `{}`. The keys are {}", item.key(), fmt::join(keys, ", ")));
  }
}

template <class Read>
auto field(const Json& object, const char* key, const Read& read) {
  if (!object.contains(key)) throw UsageError(fmt::format("`{}` is missing", key));
  return within(fmt::format("`{}`", key), [&] { return read(object[key]); });
}

std::string text(const Json& value) {
  if (!value.is_string()) wrong_kind(value, "a string");
  return value.get<std::string>();
}

Index integer(const Json& value) {
  if (!value.is_number() || std::fabs(value.get<double>()) > 0x1p53 ||
      value.get<double>() != std::trunc(value.get<double>())) {
    wrong_kind(value, "an integer");
  }
  return value.get<Index>();
}

double number(const Json& value) {
  if (value.is_number()) return value.get<double>();
  if (value.is_string()) {
    const auto& word = value.get_ref<const std::string&>();
    char* end = nullptr;
    const double parsed = std::strtod(word.c_str(), &end);
    if (!word.empty() && end == word.c_str() + word.size()) return parsed;
  }
  wrong_kind(value, "a number, a hex float, inf or nan");
}

template <auto kRead>
auto list(const Json& value) {
  if (!value.is_array()) wrong_kind(value, "a list");
  std::vector<decltype(kRead(value))> items;
  items.reserve(value.size());
  for (const Json& item : value) items.push_back(kRead(item));
  return items;
}

// An operand's real numbers, which take memory only while their case runs.
struct Numbers {
  Index count = 0;
  double fill = 0;
  std::vector<std::pair<Index, double>> set;

  std::shared_ptr<const void> store(Type type) const {
    std::shared_ptr<void> data = allocate_shared(count / parts_of(type) * size_of(type));
    for (Index i = 0; !identical(fill, 0.0) && i < count; ++i)
      store_part(type, data.get(), i, fill);
    for (const auto& [at, value] : set) store_part(type, data.get(), at, value);
    return data;
  }
};

Numbers numbers(const Json& data) {
  Numbers read;
  if (!data.is_object()) {
    for (const double value : list<number>(data)) read.set.emplace_back(read.count++, value);
    return read;
  }
  require_object(data, {"count", "fill", "set"});
  read.count = field(data, "count", integer);
  if (read.count < 0 || read.count > kMostNumbers)
    throw UsageError("`count` is not from 0 to 2^48");
  if (data.contains("fill")) read.fill = field(data, "fill", number);
  if (!data.contains("set")) return read;
  field(data, "set", [&](const Json& set) {
    if (!set.is_object()) wrong_kind(set, "an object");
    for (const auto& item : set.items()) {
      read.set.emplace_back(parse_integer(item.key(), 0, read.count - 1), number(item.value()));
    }
  });
  return read;
}

std::pair<Array, Numbers> operand(const Json& object, Type type) {
  require_object(object, {"data", "offset", "shape", "strides"});
  Numbers data = field(object, "data", numbers);
  if (data.count % parts_of(type) != 0) throw UsageError("`data` ends in half a complex number");
  Array array;
  array.capacity = data.count / parts_of(type);
  if (object.contains("offset")) array.offset = field(object, "offset", integer);
  const std::vector<Index> shape =
      object.contains("shape") ? field(object, "shape", list<integer>)
                               : std::vector{std::max<Index>(array.capacity - array.offset, 0)};
  if (object.contains("strides")) {
    array.layout = detail::make_layout(shape, field(object, "strides", list<integer>));
  } else {
    array.layout = detail::make_layout(shape, std::vector<Index>(shape.size(), 1));
    for (int d = array.layout.rank - 1; d > 0; --d) {
      array.layout.strides[d - 1] = array.layout.strides[d] * shape[d];
    }
  }
  return {array, data};
}

int base_of(const Json& object) {
  const Index base = object.contains("base") ? field(object, "base", integer) : 0;
  if (base != 0 && base != 1) throw UsageError("`base` must be 0 or 1");
  return static_cast<int>(base);
}

IndexArray indices(const Json& object) {
  IndexArray index;
  index.data = std::make_shared<std::vector<Index>>(field(object, "index", list<integer>));
  index.base = base_of(object);
  const auto needs_64_bits = [](Index i) { return i > INT32_MAX; };
  if (std::any_of(index.data->begin(), index.data->end(), needs_64_bits)) index.bits = 64;
  return index;
}

void read_pattern(const Json& object, Problem& problem) {
  const Operation& op = operation(problem.op);
  PatternRecipe recipe;
  recipe.rows = problem.x.layout.shape[0];
  if (op.takes_index) {
    recipe.index = field(object, "index", list<integer>);
    if (static_cast<Index>(recipe.index.size()) != recipe.rows) {
      throw UsageError(
          fmt::format("`index` has {} entries, and x needs {}", recipe.index.size(), recipe.rows));
    }
  }
  if (op.takes_starts) {
    recipe.starts = field(object, "starts", list<integer>);
    if (recipe.starts.empty()) throw UsageError("`starts` is empty");
  }
  if (op.takes_sparse_matrix) recipe.columns = problem.y.layout.size();
  const Index width = problem.x.layout.rank == 2 ? problem.x.layout.shape[1] : 1;
  recipe.outputs =
      static_cast<Index>(field(object, "expect", list<number>).size()) / std::max<Index>(width, 1);
  problem.index.base = base_of(object);
  problem.pattern = stored_pattern(std::move(recipe), problem.index.base);
}

Expected expected(const Json& object, const Problem& problem) {
  Expected answer{field(object, "expect", list<number>)};
  if (static_cast<Index>(answer.value.size()) != result_entries(problem)) {
    throw UsageError(fmt::format("`expect` has {} numbers, and the result has {}",
                                 answer.value.size(), result_entries(problem)));
  }
  if (operation(problem.op).gives_index) {
    const double position = answer.value[0];
    if (!(position >= 0 && position <= 0x1p53) || position != std::trunc(position)) {
      throw UsageError(
          fmt::format("`expect` holds {}, and a position is a whole number from 0", position));
    }
  } else if (natural_scalar(problem.type) == Scalar::f32) {
    for (double& value : answer.value) value = round_to(Type::f32, value);
  }
  const std::string binds = field(object, "binds", text);
  if (binds != "all" && binds != "exact") throw UsageError("`binds` must be all or exact");
  answer.binds_all = binds == "all";
  return answer;
}

Check read_case(const Json& object) {
  if (!object.is_object()) wrong_kind(object, "an object");
  Problem problem;
  problem.op = field(object, "op", [](const Json& name) { return parse_op(text(name)); });
  if (judged(problem.op).large_results != nullptr)
    throw UsageError(name_of(problem.op) +
                     " has no case files. Pass its input to `dotbench run --x`");
  if (object.contains("y")) problem.op = operation(problem.op).with_y.value_or(problem.op);
  const Operation& op = operation(problem.op);
  problem.type = field(object, "type", [](const Json& type) { return parse_type(text(type)); });
  const auto read_operand = [&](const Json& value) { return operand(value, problem.type); };
  Numbers x;
  Numbers y;
  std::tie(problem.x, x) = field(object, "x", read_operand);
  if (op.reads_y) std::tie(problem.y, y) = field(object, "y", read_operand);
  if (op.is_ragged) {
    read_pattern(object, problem);
  } else if (op.takes_index) {
    problem.index = indices(object);
  }
  if (op.accepts_axis) {
    if (object.contains("y") && !op.reads_y)
      throw UsageError(name_of(problem.op) + " takes no `y`");
    if (object.contains("axis")) {
      problem.axis = field(object, "axis", [&](const Json& axes) {
        AxisList list;
        for (const Json& axis : axes.is_array() ? axes : Json::array({axes})) {
          list.push_back(static_cast<int>(parse_integer(std::to_string(integer(axis)),
                                                        -detail::kMaxRank, detail::kMaxRank - 1)));
        }
        return Axes(list, problem.x.layout);
      });
    }
  }
  if (op.takes_ddof && object.contains("ddof")) {
    problem.ddof = field(object, "ddof", [](const Json& ddof) {
      return parse_integer(std::to_string(integer(ddof)), 0, kMostElements);
    });
  }
  validate(problem);
  if (const auto excess = too_many_terms(extent_of(problem).terms()))
    throw UsageError("it " + *excess);

  Check check{field(object, "name", text), Method::rounding, {size_of(problem)}, [problem](Index) {
                return problem;
              }};
  check.store = [x, y](Problem& filled) {
    filled.x.data = x.store(filled.type);
    filled.y.data = y.store(filled.type);
  };
  if (object.contains("why")) check.cause = field(object, "why", text);
  check.expected = expected(object, problem);
  return check;
}

}  // namespace

std::vector<Check> read_case_file(const std::string& path) {
  return within(path, [&] {
    const Json file = read_json_file(path);
    if (!file.contains("cases") || !file["cases"].is_array() || file["cases"].empty()) {
      throw UsageError(R"(expected {"cases": [...]} with at least one case)");
    }
    std::vector<Check> checks;
    for (const Json& object : file["cases"]) {
      std::string place = fmt::format("case {}", checks.size() + 1);
      if (object.contains("name") && object["name"].is_string()) {
        place += " (" + text(object["name"]) + ")";
      }
      checks.push_back(within(place, [&] { return read_case(object); }));
    }
    return checks;
  });
}

}  // namespace dotbench::bench
