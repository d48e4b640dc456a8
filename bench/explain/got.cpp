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
  const Operation& op = operation(problem.op);
  const Index rows = problem.x.layout.shape[0];
  if (!op.takes_matrices || rows == 0) return;
  const Index columns = result_entries(problem) / result_parts(problem) / rows;
  if (rows == columns || std::min(rows, columns) == 1 || shape != Shape{columns, rows}) return;
  throw UsageError(fmt::format("{}: it is {}x{}, but the {} is {}x{}. Transpose it.", name, columns,
                               rows, op.result_columns(problem) ? "product" : "result", rows,
                               columns));
}

files::Contents contents_of(const std::string& name, const Problem& problem,
                            files::DecimalMark decimal) {
  files::ArrayFile file(name);
  const int parts = result_parts(problem);
  files::ReadOptions options{
      {Scalar::f64, parts}, decimal, extent_of(problem).outputs > 1, free_host_bytes(), true};
  if (file.is_raw()) {
    options.element.scalar = files::element_of(file.stored_type().value_or(problem.type)).scalar;
  }
  const bool type_is_guessed = file.is_raw() && !file.stored_type();
  files::Contents contents = std::move(file).read(options);
  if (type_is_guessed && contents.shape[0] != result_entries(problem) / parts) {
    throw UsageError(
        fmt::format("{}: its size is not that of one result in {}. If it holds another type or "
                    "several results, "
                    "end its name in their type, such as .f32.",
                    name, options.element.name()));
  }
  reject_a_transposed_product(name, contents.shape, problem);
  if (contents.is_text) return contents;

  // Row by row, as doubles.
  const Layout layout =
      dense_layout(contents.shape, contents.column_major ? Order::col : Order::row);
  const Values values =
      decode(contents.bytes.data(), options.element.scalar, layout.size() * parts);
  contents.bytes.resize(values.size() * sizeof(double));
  for (Index i = 0; i < layout.size() * parts; ++i)
    store_part(Type::f64, contents.bytes.data(), i,
               values[layout.offset_of(i / parts) * parts + i % parts]);
  return contents;
}

Values values_in(const files::Contents& binary) {
  return decode(binary.bytes.data(), Scalar::f64,
                static_cast<Index>(binary.bytes.size() / sizeof(double)));
}

// Text keeps its digits, and any other number is spelled out exactly.
Words words_in(const std::string& name, const Problem& problem, files::DecimalMark decimal) {
  files::Contents contents = contents_of(name, problem, decimal);
  if (contents.is_text) return std::move(contents.printed);
  Words words;
  for (const double value : values_in(contents)) words.push_back(hex_float(value));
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

std::vector<diagnosis::LongClaim> read_long_claims(const Words& got, const Problem& problem,
                                                   files::DecimalMark decimal) {
  std::vector<diagnosis::LongClaim> claims;
  for (const std::string& text : got) {
    if (names_a_file(text)) {
      const files::Contents contents = contents_of(text, problem, decimal);
      Values values = contents.is_text ? Values{} : values_in(contents);
      if (!contents.is_text && static_cast<Index>(values.size()) == result_entries(problem)) {
        claims.push_back({std::move(values), {}});
        continue;
      }
    }
    for (const diagnosis::Claim& claim : read_claims({text}, problem, decimal)) {
      auto& made = claims.emplace_back(diagnosis::LongClaim{diagnosis::values_of(claim), {}});
      for (const diagnosis::PrintedNumber& number : claim) made.slack.push_back(number.slack);
    }
  }
  return claims;
}

}  // namespace dotbench::bench
