#include "commands/input_flags.hpp"

#include "cases/names.hpp"

namespace dotbench::bench {
namespace {

using Text = const std::string&;

// Keeps sums and products of a few such numbers within 64 bits.
constexpr Index kLargest = Index{1} << 48U;

Index parse_count(Text text) { return parse_integer(text, 0, kLargest); }
Index parse_signed(Text text) { return parse_integer(text, -kLargest, kLargest); }

template <class Parse>
auto parse_each(Text text, char separator, std::size_t most, const char* example, Parse parse) {
  std::vector<decltype(parse(text))> values;
  const std::vector<std::string> pieces = split(text, separator);
  if (pieces.size() > most) {
    throw UsageError(files::excerpt(text) + " has too many parts. Write it as " + example + ".");
  }
  for (Text piece : pieces) values.push_back(parse(piece));
  return values;
}

Shape parse_shape(Text text) { return parse_each(text, 'x', detail::kMaxRank, "2x3", parse_count); }

Order parse_order(Text text) {
  if (text == "row") return Order::row;
  if (text == "col") return Order::col;
  throw UsageError(files::excerpt(text) + " is neither row nor col");
}

Range parse_range(Text text) {
  const auto ends = parse_each(text, ':', 3, "START:STOP:STEP", [](Text end) {
    return end.empty() ? std::nullopt : std::optional<Index>(parse_signed(end));
  });
  if (ends.size() < 2) throw UsageError(files::excerpt(text) + " is not a range such as 1:19");
  const Index step = ends.size() == 3 ? ends[2].value_or(1) : 1;
  if (step < 1) throw UsageError("the step of " + files::excerpt(text) + " must be positive");
  return {ends[0], ends[1], step};
}

files::DecimalMark parse_decimal_mark(Text text) {
  if (text == "point") return files::DecimalMark::point;
  if (text == "comma") return files::DecimalMark::comma;
  throw UsageError(files::excerpt(text) + " is neither point nor comma");
}

int parse_index_bits(Text text) {
  if (text != "32" && text != "64")
    throw UsageError(files::excerpt(text) + " is neither 32 nor 64");
  return text == "32" ? 32 : 64;
}

}  // namespace

std::vector<Flag> input_flags(Input& input) {
  return {
      {"--x", "FILE", "The file that holds x: .npy, text, or raw binary with --type", Takes::one,
       [&](Text text) { input.x_file = text; }},
      {"--y", "FILE", "The file that holds y (default: the second column of x's, or x itself)",
       Takes::one, [&](Text text) { input.y_file = text; }},
      {"--index", "FILE", "The indices of a gather", Takes::one,
       [&](Text text) { input.index_file = text; }},
      {"--base", "0|1", "The index of y's first element in a gather", Takes::one,
       [&](Text text) { input.base = static_cast<int>(parse_integer(text, 0, 1)); }},
      {"--index-bits", "32|64", "The width of a gather's indices", Takes::one,
       [&](Text text) { input.index_bits = parse_index_bits(text); }},
      {"--n", "N", "How many elements the call visits", Takes::one,
       [&](Text text) { input.n = parse_count(text); }},
      {"--incx", "K", "The increment of x, as in BLAS", Takes::one,
       [&](Text text) { input.incx = parse_signed(text); }},
      {"--incy", "K", "The increment of y, as in BLAS", Takes::one,
       [&](Text text) { input.incy = parse_signed(text); }},
      {"--offset", "K[,K]", "How many elements to pass over at the start of each buffer",
       Takes::one,
       [&](Text text) { input.offsets = parse_each(text, ',', 2, "1,3", parse_count); }},
      {"--shape", "2x3[,3x2]", "The shape of each buffer, of up to 4 dimensions", Takes::one,
       [&](Text text) { input.shapes = parse_each(text, ',', 2, "2x3,3x2", parse_shape); }},
      {"--order", "row|col[,..]", "Whether each buffer is row-major or column-major", Takes::one,
       [&](Text text) { input.orders = parse_each(text, ',', 2, "row,col", parse_order); }},
      {"--slice", "1:19,1:19", "The part to use, zero-based and half-open; a second one is y's",
       Takes::repeated,
       [&](Text text) {
         if (input.slices.size() == 2) throw UsageError("give at most one for x and one for y");
         input.slices.push_back(parse_each(text, ',', detail::kMaxRank, "1:19,1:19", parse_range));
       }},
      {"--decimal", "point|comma", "The decimal mark of text files, where it is ambiguous",
       Takes::one, [&](Text text) { input.decimal = parse_decimal_mark(text); }},
  };
}

}  // namespace dotbench::bench
