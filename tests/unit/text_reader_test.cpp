#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "unit/file_testing.hpp"

namespace dotbench::bench::files {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST(TextReader, ReadsOneTableHoweverItIsSaved) {
  using namespace std::string_literals;
  for (const std::string& text : {
           "1.5 -2\n0.25 4\n"s,
           "1.5,-2\n0.25,4"s,
           "1.5, -2,\n0.25, 4,\n"s,
           "1,5;-2\r\n0,25;4\r\n"s,
           "1,5\t-2\r0,25\t4\r"s,
           "1,5 -2\n0,25 4\n"s,
           "\"1,5\",-2\n\"0,25\",4\n"s,
           "\"1.5\",\"-2\"\n\"0.25\",\"4\"\n"s,
           "\xef\xbb\xbfx,y\n1.5,-2\n0.25,4\n,\n\x1a"s,
           "Results of run 3\n\nx1;x2\n\n1.5;-2\n;\n0.25;4\n"s,
           "Run 3\n\n1.5 -2\n0.25 4\n"s,
           "# a, b; c\n% d\n1.5 -2 # e, f\n// g\n! h\n0.25 4\n"s,
           "1.5D0 -2.0d+00\n2.5E-1 +4e0\n"s,
           "0x1.8p0 -0X1P1\n0x.4p0 0x4\n"s,
           "1.5\xc2\xa0 \xe2\x88\x92"
           "2\n.25 4.\n"s,
           "[[ 1.5  -2. ]\n [ 0.25  4. ]]\n"s,
           ",x,y\n0,1.5,-2\n1,0.25,4\n"s,
           "\"\",\"x\",\"y\"\n\"1\",1.5,-2\n\"2\",0.25,4\n"s,
           "\tx\ty\n0\t1.5\t-2\n1\t0.25\t4\n"s,
           "name,x,y,note\nfirst one,1.5,-2,ok\nb2,0.25,4,\"a, b\"\n"s,
           "x;y;note\n1,5;-2;ok\n0,25;4;ok\n"s,
           "\xef\xbc\x91.5 -2\n0.25 4\n"s,
           ",x,y\n,1.5,-2\n,0.25,4\n"s,
           ",0,1\n0,1.5,-2\n1,0.25,4\n"s,
           "\"\",\"0\",\"1\"\n\"0\",\"1.5\",\"-2\"\n\"1\",\"0.25\",\"4\"\n"s,
           "\t0\t1\n0\t1.5\t-2\n1\t0.25\t4\n"s,
           "\"x\" \"y\"\n\"1\" 1.5 -2\n\"2\" 0.25 4\n"s,
           "array([[ 1.5 , -2.  ],\n       [ 0.25,  4.  ]], dtype=float32)"s,
           "tensor([[ 1.5000,\r\n -2.0000],\r\n [ 0.2500,  4.0000]], device='cuda:0')\r\n"s,
           "np.array([[1.5,-2],[0.25,4]])"s,
           "[[ 1.5\n  -2. ]\n [ 0.25\n   4. ]]\n"s,
           "tf.Tensor(\n[[ 1.5  -2.  ]\n [ 0.25  4.  ]], shape=(2, 2), dtype=float32)\n"s,
           "Two rows\nx y\n[1.5 -2] # first\n[0.25 4]\n"s,
           "[1,5;-2],\n[0,25;4],\n"s,
           "float a[2][2] = {{1.5, -2},\n  {0.25, 4}};\n"s,
           "{1.5, -2},\n{0.25, 4},\n"s,
           "A = [1.5 -2; 0.25 4];\n"s,
           "A = [\n  1.5 -2\n  0.25 4\n];\n"s,
           "A =\n\n  Columns 1 through 1\n\n  1.5\n  0.25\n\n  Column 2\n\n  -2\n  4\n"s,
           "     [,1] [,2]\n[1,] 1.50   -2\n[2,] 0.25    4\n"s,
           "     [,1]\n[1,] 1.50\n[2,] 0.25\n     [,2]\n[1,]   -2\n[2,]    4\n"s,
           "      x    y\n0  1.50 -2.0\n1  0.25  4.0\n"s,
           "      0    1\n0  1.50 -2.0\n1  0.25  4.0\n"s,
           ",0,1\na,1.5,-2\nb,0.25,4\n"s,
           "Range: [0, 1]\n\n1.5 -2\n0.25 4\n"s,
           "Column 1,Column 2\n1.5,-2\n0.25,4\n"s,
           "```csv\n1.5,-2\n0.25,4\n```\n"s,
           "day,x,y\n2024-01-30,1.5,-2\n2024-01-31,0.25,4\n"s,
           "O'Neil,1.5,-2,\nd'Arc,0.25,4,ok\n"s,
           "first 1.5 -2\nsecond 0.25 4\n"s,
           "1.5\t\t-2\n0.25\t\t4\n"s,
           "1.5\t\t-2\n0.25\t4\n"s,
           "[\n  [\n    1.5,\n    -2\n  ],\n  [\n    0.25,\n    4\n  ]\n]"s,
           "[[1.5,-2],[0.25,4]]"s,
           "// saved today\n[[\"1.5\", -2e0\n], [0.25,\n4]]"s,
           R"({"table": [["x", "y"], [1.5, -2], [0.25, 4]]})"s,
       }) {
    SCOPED_TRACE(text);
    const Contents contents = read_as(text);
    EXPECT_THAT(values_of(contents), ElementsAre(1.5, -2, 0.25, 4));
    EXPECT_THAT(contents.shape, ElementsAre(2, 2));
  }
}

TEST(TextReader, ReadsARowOrAColumnAsAVector) {
  for (const char* text : {"1,2,3", "1 2 3", "1;2;3", "[1, 2, 3]", "x\n1\n\n2\n3\n", "1,\n2,\n3",
                           "array([1, 2,\n 3])", "[1,\n 2, 3,]", "[1;2;3]", "[1] 1 2\n[3] 3\n",
                           "[[1],[2],[3]]", R"([{"x": 1}, {"x": 2}, {"x": 3}])",
                           R"({"x": {"0": 1, "1": 2, "2": 3}})", ",0\n0,1\n1,2\n2,3\n"}) {
    SCOPED_TRACE(text);
    EXPECT_THAT(values_of(read_as(text)), ElementsAre(1, 2, 3));
    EXPECT_THAT(read_as(text).shape, ElementsAre(3));
  }
  EXPECT_THAT(values_of(read_as("100,200,300")), ElementsAre(100, 200, 300));
}

TEST(TextReader, JoinsTheLinesOfAWrappedVector) {
  const Contents contents = read_as(
      "[0.125      1.12500000 2.12500000 3.12500000 4.12500000 5.12500000\n"
      " 6.125      7.12500000 8.12500000 9.12500000 0.25000000 1.25000000]\n");
  EXPECT_THAT(contents.shape, ElementsAre(12));
  EXPECT_EQ(values_of(contents)[6], 6.125);
}

TEST(TextReader, KeepsEveryDimensionOfNestedLists) {
  for (const char* text : {"[[[1, 2]], [[3, 4]], [[5, 6]]]", "[[[1 2]]\n\n [[3 4]]\n\n [[5 6]]]"}) {
    EXPECT_THAT(read_as(text).shape, ElementsAre(3, 1, 2)) << text;
    EXPECT_THAT(values_of(read_as(text)), ElementsAre(1, 2, 3, 4, 5, 6)) << text;
  }
}

TEST(TextReader, TakesDataThatOnlyResemblesAHeaderOrATotal) {
  EXPECT_THAT(values_of(read_as("0 1\n2 3\n")), ElementsAre(0, 1, 2, 3));
  EXPECT_THAT(values_of(read_as("0.0,1\n2,3\n")), ElementsAre(0, 1, 2, 3));
  EXPECT_THAT(values_of(read_as("[[0, 1], [2, 3]]")), ElementsAre(0, 1, 2, 3));
  EXPECT_THAT(values_of(read_as("a,1\nb,2\nc,3\n")), ElementsAre(1, 2, 3));
  EXPECT_THAT(values_of(read_as("1 1\n1 1\n2 2\n4 4\n")), ElementsAre(1, 1, 1, 1, 2, 2, 4, 4));
}

TEST(TextReader, RoundsJsonOnceAndKeepsItsNegativeZero) {
  const auto bits =
      values_of<std::uint32_t>(read_as("[1.00000005960464477539062501, -0]", {Scalar::f32}));
  EXPECT_THAT(bits, ElementsAre(0x3f800001, 0x80000000));
}

TEST(TextReader, ReadsUtf16InBothByteOrders) {
  std::string little = "\xff\xfe";
  std::string big = "\xfe\xff";
  for (const char c : std::string("x\r\n1.5\r\n2\r\n")) {
    little += {c, '\0'};
    big += {'\0', c};
  }
  EXPECT_THAT(values_of(read_as(little)), ElementsAre(1.5, 2));
  EXPECT_THAT(values_of(read_as(big)), ElementsAre(1.5, 2));
}

std::string saved_as_utf16(std::u16string_view text) {
  std::string bytes = "\xff\xfe";
  for (const char16_t unit : text) bytes += {static_cast<char>(unit), static_cast<char>(unit >> 8)};
  return bytes;
}

TEST(TextReader, ReadsTheSameCharactersInUtf16AsInUtf8) {
  EXPECT_THAT(values_of(read_as("\u5024\n\u22121\u2009\n\uff12\n")), ElementsAre(-1, 2));
  EXPECT_THAT(values_of(read_as(saved_as_utf16(u"\u5024\n\u22121\u2009\n\uff12\n"))),
              ElementsAre(-1, 2));
  EXPECT_THAT(values_of(read_as(saved_as_utf16(u"\U0001d465\n1\n2"))), ElementsAre(1, 2));
}

TEST(TextReader, RefusesUtf16WithHalfACharacter) {
  EXPECT_THAT(refusal(saved_as_utf16(u"1\n2\n") + "3"), HasSubstr("half a character"));
  EXPECT_THAT(refusal(saved_as_utf16(u"1\n\xd835\n2\n")), HasSubstr("half a character"));
}

TEST(TextReader, DoesNotSplitANumberAtTheSpaceThatGroupsItsDigits) {
  for (const std::string space : {"\u00a0", "\u202f", "\u2009"}) {
    EXPECT_THAT(refusal("1" + space + "234\n2" + space + "345\n"), HasSubstr("'1_234' is not a"));
  }
  EXPECT_THAT(refusal(saved_as_utf16(u"1\u202f234\n")), HasSubstr("'1_234' is not a"));
}

TEST(TextReader, PassesOverAHeaderInAWindowsCodePage) {
  EXPECT_THAT(values_of(read_as("L\xe4nge in \xb5m\n1\n2\n")), ElementsAre(1, 2));
}

TEST(TextReader, SettlesALoneCommaByEvidenceOrByTheFlag) {
  EXPECT_THAT(values_of(read_as("1,5\n2,0625\n3")), ElementsAre(1.5, 2.0625, 3));
  EXPECT_THAT(values_of(read_as("1,5\n-0,5\n")), ElementsAre(1.5, -0.5));
  EXPECT_THAT(values_of(read_as("1,25E+00\n2,50E-01\n")), ElementsAre(1.25, 0.25));
  EXPECT_THAT(values_of(read_as("1,5\n2,-5\n")), ElementsAre(1, 5, 2, -5));
  EXPECT_THAT(values_of(read_as("x,y\n1,5\n2,5\n")), ElementsAre(1, 5, 2, 5));
  EXPECT_THAT(values_of(read_as("1,5\n2,5\n", {}, DecimalMark::comma)), ElementsAre(1.5, 2.5));
  EXPECT_THAT(values_of(read_as("1,5, 2,5\n", {}, DecimalMark::comma)), ElementsAre(1.5, 2.5));
  EXPECT_THAT(values_of(read_as("1,5\n2,5\n", {}, DecimalMark::point)), ElementsAre(1, 5, 2, 5));
}

TEST(TextReader, RefusesWithTheLineAndTheCause) {
  const std::pair<std::string, const char*> cases[] = {
      {"1,5\n2,5\n", "line 1: '1,5' is ambiguous"},
      {"Length, m\n1,5\n2,5\n", "line 2: '1,5' is ambiguous"},
      {"1,2\n3\n4,5\n", "line 1: '1,2' is ambiguous"},
      {"1,5, 2,5\n", "ambiguous"},
      {"first 1,5\nsecond 2,5\n", "ambiguous"},
      {"12\n1,050\n", "line 2: '1,050' is ambiguous: its comma may group thousands"},
      {"1,234.5\n2,345.5\n", "may group thousands"},
      {"1,234\t2\n5\t6\n", "may group thousands"},
      {"\"1,234\",2\n5,6\n", "may group thousands"},
      {"1.234,5;2\n", "line 1: '1.234,5' is not a number. If its digits are grouped"},
      {"1,5;2\n2.5;3\n", "line 2: '2.5' has a decimal point"},
      {"1 2\n3\n", "line 2: this row has 1 value, but line 1 has 2"},
      {"1.5,,3\n", "line 1: a value is missing"},
      {",2.5\n1.5,3\n", "line 1: a value is missing"},
      {"1\n\"\"\n2\n", "line 2: a value is missing"},
      {"x\n\"\"\n2\n", "line 2: '\"\"' marks a missing value"},
      {"1\t\t3\n\t2\t3\n", "line 2: a value is missing"},
      {"1, , 3\n4, , \n", "a value is missing"},
      {"x,y\n,1.5\n,2.5\n", "the column 'x' has no value"},
      {"name,x,y\na,,2\nb,3,4\nc,5,6\n", "line 2: a value is missing"},
      {"1\n#WERT!\n2\n", "line 2: '#WERT!' marks a missing value"},
      {"0,1\n1.5,2\n3,4.5\n", "line 1: '0,1' may be the header that pandas writes"},
      {"0\t1\t2\n5\t6\t7\n", "may be the header"},
      {"name,x\na,1.5\nb,2\nGrand Total,3.5\n", "line 4: the row 'Grand Total,3.5' seems"},
      {",x,y\n0,1,2\n1,3,4\nmean,2,3\n", "line 4: the row 'mean,2,3' seems"},
      {"n;x\na;0,1\nb;0,2\nc;0,4\nSumme;0,7\n", "line 5: the row 'Summe;0,7' seems"},
      {"n,x,y\na,1,2\nb,5,7\nc,3,1\n\n,9,10\n", "line 6: the row ',9,10' seems"},
      {"x,y\n1,2\n5,7\n3,1\n9,10\n", "line 5: the row '9,10' seems"},
      {"1\n2\n3\nsquares 14\ncubes 36\n", "line 4: 'squares' is not a number"},
      {"[[1, 2],\n [3, null]]", "row 2: 'null' marks a missing value"},
      {"[[1, 2], [3]]", "row 2: this row has 1 value"},
      {std::string(100, '['), "nested more than 64 deep"},
      {"[[1], [], [3]]", "empty list"},
      {"[[[1], [2]], [[3]]]", "different numbers of rows"},
      {"[\n1,\n2,\n", "no closing bracket"},
      {R"({"x": [1, 2], "y": [3, 4]})", "holds 'x', 'y'. Choose one, as FILE:NAME"},
      {R"({"x": [1], "x": [2]})", "'x' is repeated"},
      {R"([{"x": 1}, {}, {"x": 2}])", "marks a missing value"},
      {R"({"x": {"shape": [2], "values": [1, 2]}})", "'shape'"},
      {R"({"x": [1, 2)", "not JSON"},
      {"[1 2\n 3 4]\n", "rows of a matrix, or one wrapped vector"},
      {"[[1 2]\n [3 4]]\n[[5 6]\n [7 8]]\n", "more than one array"},
      {"[1] 1 2\n[1] 3 4\n", "line 2: the file holds more than one array"},
      {"[1] 1 2\n [ reached getOption(\"max.print\") -- omitted 5 entries ]\n", "line 2"},
      {"A =\n\n  1.0e+03 *\n\n  1.5 2.5\n", "line 3: the array was printed with a common factor"},
      {"1\r\n\r\n2x\r\n", "line 3: '2x' is not a number"},
      {"1.O\n2\n", "line 1: '1.O' is not a number"},
      {"1.O\n2.O\n3\n", "is not a number"},
      {"abc,2.5\n1,2.5\n", "line 1: 'abc' is not a number"},
      {"NA\n2\n", "line 1: 'NA' marks a missing value"},
      {"x\nabout 1.5\n2\n", "line 2: 'about 1.5' is not a number"},
      {"x,y\n1.5,\n2.5,\n", "line 2: the column 'y' has no value"},
      {"x,y,note\n1,2,ok\n\n3,4x,ok\n", "line 4: '4x' is not a number"},
      {"1.234,5\t2\n", "If its digits are grouped"},
      {"1\n#DIV/0!\n", "line 2: '#DIV/0!' marks a missing value"},
      {"1\n2\nTotal 3\n", "line 3: 'Total' is not a number"},
      {"1\n(2)\n", "line 2: '(2)' is not a number"},
      {"1\n1e\n", "line 2"},
      {"1\n--1\n", "line 2"},
      {"1\n0x\n", "line 2"},
      {"1\n1e999\n", "line 2: '1e999' does not fit f64"},
      {"1\n1+2j\n", "line 2: '1+2j' is a complex number"},
      {"1\n" + std::string(2000, '1'), "longer than 1200 characters"},
      {",0\n0,\n1,\n", "line 2: the column '0' has no value"},
      {"array([1., 2., ..., 9.])", "printed with '...'"},
      {"array([[1., 2.],\n [3., 4x]])", "line 2: '4x' is not a number"},
      {"array([1., 2.", "no closing bracket"},
      {"array([[[[[1.]]]]])", "4 dimensions"},
      {"array([1.])\narray([2.])", "more than one array"},
      {"tensor(1.)\ntensor(2.)", "more than one array"},
      {"tensor([6.875])\n9.5", "numbers outside"},
      {"tensor(6.875, dtype=torch.float64)\n9.5", "numbers outside"},
      {"array(1.5, 2.5)", "numbers outside"},
      {"x y\n# nothing\n", "no numbers"},
      {"", "empty"}};
  for (const auto& [text, cause] : cases) EXPECT_THAT(refusal(text), HasSubstr(cause)) << text;
  EXPECT_THAT(refusal("65520", {Scalar::f16}), HasSubstr("does not fit f16"));
  EXPECT_THAT(refusal("1.5", {Scalar::i64}), HasSubstr("does not fit"));
}

TEST(TextReader, ReadsSpecialAndTinyValues) {
  const auto values = values_of(read_as("-Infinity inf NaN -nan(ind) 1e-999 0.5-309 -0"));
  EXPECT_THAT(values, ElementsAre(-INFINITY, INFINITY, ::testing::IsNan(), ::testing::IsNan(), 0,
                                  0.5e-309, 0));
  EXPECT_TRUE(std::signbit(values.back()));
}

TEST(TextReader, ReadsComplexNumbers) {
  for (const char* text :
       {"1+2j\n-3e-0-4j", " (1+2j)\n (-3-4j)", "1+2i,-3-4i", "1 2\n-3 -4", "(1,2)\n(-3, -4)",
        "1 2 -3 -4", "array([ 1. +2.j, -3.-4. j])", "[ 1. +2.j -3.-4. j]", "[[1, 2], [-3, -4]]"}) {
    const Contents contents = read_as(text, {Scalar::f64, 2});
    EXPECT_THAT(values_of(contents), ElementsAre(1, 2, -3, -4)) << text;
    EXPECT_THAT(contents.shape, ElementsAre(2)) << text;
  }
  EXPECT_THAT(values_of(read_as("1 2j", {Scalar::f64, 2})), ElementsAre(1, 0, 0, 2));
  EXPECT_THAT(refusal("1 2 3", {Scalar::f64, 2}), HasSubstr("do not pair up"));
}

// Each text is so near a tie that a detour through double would land on it.
template <class Bits, class Value>
void expect_one_rounding(Scalar scalar, Bits largest, Value value_of) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 300; ++trial) {
    const auto low = static_cast<Bits>(random() % largest);
    const auto high = static_cast<Bits>(low + 1);
    const std::string tie = fmt::format("{:.200f}", (value_of(low) + value_of(high)) / 2);
    std::string below = tie;
    const std::size_t last = below.find_last_not_of("0.");
    --below[last];
    std::replace(below.begin() + last + 1, below.end(), '0', '9');
    EXPECT_THAT(values_of<Bits>(read_as(below + " " + tie + " " + tie + "1", {scalar})),
                ElementsAre(low, low % 2 == 0 ? low : high, high));
  }
}

TEST(TextReader, RoundsOnceStraightToTheElementType) {
  expect_one_rounding<std::uint32_t>(Scalar::f32, 0x7f7fffff, [](std::uint32_t bits) {
    return double{detail::bit_cast<float>(bits)};
  });
  expect_one_rounding<std::uint16_t>(
      Scalar::f16, 0x7bff, [](std::uint16_t bits) { return double{detail::widen(Half{bits})}; });
  expect_one_rounding<std::uint16_t>(Scalar::bf16, 0x7f7f, [](std::uint16_t bits) {
    return double{detail::widen(BFloat16{bits})};
  });
}

TEST(TextReader, ReturnsEveryRandomTableInEveryStyleOrCallsItAmbiguous) {
  std::mt19937_64 random(2);
  const auto pick = [&](std::initializer_list<const char*> list) {
    return std::string(list.begin()[random() % list.size()]);
  };
  int accepted = 0;
  for (int trial = 0; trial < 3000; ++trial) {
    const std::string separator = pick({",", ", ", ";", "\t", " ", "   "});
    const std::string end = pick({"\n", "\r\n", "\r", "\n\n", " # note\n"});
    const std::string format = pick({"{}", "{:.17E}", "{:a}"});
    const bool decimal_comma = separator[0] != ',' && format != "{:a}" && random() % 2 == 0;
    const int scale = static_cast<int>(random() % 3) * 3;
    const std::size_t columns = 1 + random() % 4;
    std::vector<double> values(columns * (2 + random() % 4));
    std::string text = pick({"", "\xef\xbb\xbf"}) + pick({"", "A title\n", "# 1,2;3\n\n"});
    for (std::size_t i = 0; i < values.size(); ++i) {
      values[i] = std::ldexp(static_cast<double>(random() % 4000) - 1000, -scale);
      std::string number = fmt::format(fmt::runtime(format), values[i]);
      if (decimal_comma) std::replace(number.begin(), number.end(), '.', ',');
      if (trial % 2 == 0) std::replace(number.begin(), number.end(), 'E', 'D');
      text += number + ((i + 1) % columns == 0 ? end : separator);
    }
    SCOPED_TRACE(text);
    const DecimalMark mark = decimal_comma ? DecimalMark::comma : DecimalMark::point;
    ASSERT_EQ(values_of(read_as(text, {}, mark)), values);
    if (refusal(text).find("ambiguous") != std::string::npos) continue;
    ASSERT_EQ(values_of(read_as(text)), values);
    ++accepted;
  }
  EXPECT_GT(accepted, 2850);
}

}  // namespace
}  // namespace dotbench::bench::files
