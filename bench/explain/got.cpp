#include "explain/got.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "inputs/files/array_file.hpp"
#include "inputs/files/number_text.hpp"
#include "support/host_limits.hpp"

namespace dotbench::bench {
namespace {

// A file named 3 does not change what --got 3 means.
bool names_a_file(const std::string& text) {
  std::error_code error;
  return !files::parse_number(text, Scalar::f64) &&
         std::filesystem::exists(files::ArrayPath(text).file, error);
}

// Its numbers would be taken in the wrong order.
void reject_a_transposed_product(const std::string& name, const Shape& shape,
                                 const Problem& problem) {
  if (!operation(problem.op).result_columns(problem)) return;
  const Index rows = problem.x.layout.shape[0];
  const Index columns = problem.y.layout.shape[1];
  if (rows == columns || std::min(rows, columns) == 1 || shape != Shape{columns, rows}) return;
  throw UsageError(fmt::format("{}: it is {}x{}, but the product is {}x{}. Transpose it.", name,
                               columns, rows, rows, columns));
}

// Row by row. Text keeps its digits, and any other number is spelled out exactly.
Words words_in(const std::string& name, const Problem& problem, files::DecimalMark decimal) {
  files::ArrayFile file(name);
  const int parts = result_parts(problem);
  files::ReadOptions options{
      {Scalar::f64, parts}, decimal, extent_of(problem).outputs > 1, free_host_bytes(), true};
  if (file.is_raw()) {
    options.element.scalar = files::element_of(file.stored_type().value_or(problem.type)).scalar;
  }
  const bool type_is_guessed = file.is_raw() && !file.stored_type();
  files::Contents contents = std::move(file).read(options);
  if (type_is_guessed && contents.shape[0] != extent_of(problem).outputs) {
    throw UsageError(
        fmt::format("{}: its size is not that of one result in {}. If it holds another type or "
                    "several results, "
                    "end its name in their type, such as .f32.",
                    name, options.element.name()));
  }
  reject_a_transposed_product(name, contents.shape, problem);
  if (contents.is_text) return std::move(contents.printed);

  const Layout layout =
      dense_layout(contents.shape, contents.column_major ? Order::col : Order::row);
  const Values values =
      decode(contents.bytes.data(), options.element.scalar, layout.size() * parts);
  Words words;
  for (Index i = 0; i < layout.size() * parts; ++i) {
    words.push_back(hex_float(values[layout.offset_of(i / parts) * parts + i % parts]));
  }
  return words;
}

}  // namespace

std::vector<diagnosis::Claim> read_claims(const Words& got, const Problem& problem,
                                          files::DecimalMark decimal) {
  Words texts;
  for (const std::string& text : got) {
    const Words words = names_a_file(text) ? words_in(text, problem, decimal) : Words{text};
    if (words.empty()) throw UsageError(text + ": the array is empty");
    texts.insert(texts.end(), words.begin(), words.end());
  }
  return diagnosis::parse_claims(texts, problem);
}

}  // namespace dotbench::bench
