#include <algorithm>
#include <random>

#include "unit/file_testing.hpp"

namespace dotbench::bench::files {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::string npy_of(const std::string& dictionary, const std::string& data, char version = 1) {
  std::string length(version == 1 ? 2 : 4, '\0');
  length[0] = static_cast<char>(dictionary.size());
  return std::string(kNpyMagic) + version + '\0' + length + dictionary + data;
}

std::string dictionary(const std::string& dtype, const std::string& shape, bool fortran = false) {
  return "{'descr': '" + dtype + "', 'fortran_order': " + (fortran ? "True" : "False") +
         ", 'shape': (" + shape + "), }  \n";
}

template <class T>
std::string bytes_of(T value, bool big_endian = false) {
  std::string bytes(sizeof value, '\0');
  std::memcpy(bytes.data(), &value, sizeof value);
  if (big_endian) std::reverse(bytes.begin(), bytes.end());
  return bytes;
}

template <class T>
void expect_round_trips(const std::string& code, int parts = 1) {
  std::mt19937_64 random(3);
  for (int trial = 0; trial < 12; ++trial) {
    const bool big_endian = trial % 2 == 0;
    const bool fortran = trial % 4 < 2;
    const auto rows = static_cast<Index>(random() % (trial == 0 ? 20000 : 9));
    std::vector<double> values;
    std::string data;
    for (Index i = 0; i < rows * 3 * parts; ++i) {
      const auto value = static_cast<T>(static_cast<std::int64_t>(random()));
      values.push_back(static_cast<double>(value));
      data += bytes_of(value, big_endian);
    }
    const std::string header =
        dictionary((big_endian ? ">" : "<") + code, std::to_string(rows) + ", 3", fortran);
    const Contents contents =
        read_as(npy_of(header, data, static_cast<char>(1 + trial % 3)), {Scalar::f64, parts});
    ASSERT_EQ(values_of(contents), values) << header;
    EXPECT_THAT(contents.shape, ElementsAre(rows, 3));
    EXPECT_EQ(contents.column_major, fortran);
  }
}

TEST(NpyReader, ReturnsRandomArraysOfEveryTypeByteOrderAndVersion) {
  expect_round_trips<float>("f4");
  expect_round_trips<double>("f8");
  expect_round_trips<float>("c8", 2);
  expect_round_trips<double>("c16", 2);
  expect_round_trips<std::int8_t>("i1");
  expect_round_trips<std::int16_t>("i2");
  expect_round_trips<std::int32_t>("i4");
  expect_round_trips<std::int64_t>("i8");
  expect_round_trips<std::uint8_t>("u1");
  expect_round_trips<std::uint16_t>("u2");
  expect_round_trips<std::uint32_t>("u4");
  expect_round_trips<std::uint64_t>("u8");
}

TEST(NpyReader, RoundsALargeIntegerOnce) {
  const std::int64_t past_a_tie = (1LL << 60) + (1LL << 36) + 1;
  const Contents contents =
      read_as(npy_of(dictionary("<i8", ""), bytes_of(past_a_tie)), {Scalar::f32});
  EXPECT_THAT(values_of<float>(contents), ElementsAre(0x1p60F + 0x1p37F));
}

TEST(NpyReader, RefusesEveryTruncation) {
  const std::string whole = npy_of(dictionary("<f8", "2,"), bytes_of(1.0) + bytes_of(2.0));
  ASSERT_THAT(values_of(read_as(whole)), ElementsAre(1, 2));
  for (std::size_t size = 0; size < whole.size(); ++size) {
    EXPECT_THAT(refusal(whole.substr(0, size), {}, "x.npy"), HasSubstr("x.npy: ")) << size;
  }
}

TEST(NpyReader, RefusesWithTheCause) {
  const std::string one = bytes_of(1.0);
  const std::pair<std::string, const char*> cases[] = {
      {dictionary("<f8", "1000000000000000,"), "promises 1000000000000000 elements"},
      {dictionary("<f8", "4294967296, 4294967296"), "more than 2^63 bytes"},
      {dictionary("<f8", "0,"), "something follows the array"},
      {dictionary("<f8", "-1,"), "expected a length"},
      {dictionary("<f8", "1, 1, 1, 1, 1"), "5 dimensions"},
      {dictionary("|O", "1,"), "dtype is '|O'"},
      {dictionary("<c8", "1,"), "complex"},
      {"{'descr': [('a', '<f8')]}", "records"},
      {"{'descr': '<f8', 'shape': (1,)}", "lacks"},
      {"{'descr': '<f8', 'descr': '<f4'}", "repeats"}};
  for (const auto& [header, cause] : cases) {
    EXPECT_THAT(refusal(npy_of(header, one)), HasSubstr(cause));
  }
  EXPECT_THAT(refusal(npy_of(dictionary("<f8", "1,"), one, 4)), HasSubstr("version is 4"));
  EXPECT_THAT(refusal(npy_of(dictionary("<f8", "1,"), bytes_of(1e300)), {Scalar::f32}),
              HasSubstr("element 0 is 1e+300, which does not fit f32"));
}

TEST(RawReader, ReadsWholeElementsOnly) {
  const std::string data = bytes_of(1.5F) + bytes_of(-2.0F) + bytes_of(3.0F);
  EXPECT_THAT(values_of<float>(read_as(data, {Scalar::f32})), ElementsAre(1.5, -2, 3));
  EXPECT_THAT(refusal(data), HasSubstr("12 bytes are not a whole number of f64"));
}

TEST(RawReader, DoesNotTakeOtherFormatsForNumbers) {
  EXPECT_THAT(refusal("PK\x03\x04zzzz"), HasSubstr("zip archive"));
  EXPECT_THAT(refusal("PK\x03\x04zzzz", {}, "x.bin"), HasSubstr("zip archive"));
  EXPECT_THAT(refusal(bytes_of(1.0), {}, "x.csv"), HasSubstr("holds binary data"));
  EXPECT_THAT(refusal("1.5\n2.5\n3.5\n4.5\n", {}, "x.bin"), HasSubstr("holds text"));
}

TEST(RawReader, NamesEachKnownFormatWhateverTheFileIsCalled) {
  const std::pair<std::string, const char*> cases[] = {
      {"\x89HDF\r\n\x1a\n", "h5py"},
      {"MATLAB 5.0 MAT-f", "loadmat"},
      {"MATLAB 7.3 MAT-f", "h5py"},
      {"CDF\x02zzzz", "NetCDF"},
      {"\x80\x04zzzzz.", "pickle"},
      {"\x80\x02\x8a\x0a\x6c\xfc\x9c\x46", "PyTorch"},
      {"\xef\xbb\xbf%%MatrixMarket matrix\n1 1\n", "Matrix Market"}};
  for (const auto& [contents, name] : cases) {
    EXPECT_THAT(refusal(contents, {}, "x.bin"), HasSubstr(name));
  }
  EXPECT_THAT(refusal(bytes_of(1.0), {}, "x.mat"), HasSubstr("MATLAB"));
  EXPECT_THAT(values_of(read_as("1 2\n", {}, DecimalMark::detect, "x.mat")), ElementsAre(1, 2));
}

std::string safetensors_of(const std::string& array, const std::string& data) {
  const std::string header = R"({"x": {)" + array + "}}";
  return bytes_of(std::uint64_t{header.size()}) + header + data;
}

TEST(SafetensorsReader, RefusesEveryTruncation) {
  const std::string whole = safetensors_of(
      R"("dtype": "F64", "shape": [], "data_offsets": [8, 16])", bytes_of(1.0) + bytes_of(2.0));
  ASSERT_THAT(values_of(read_as(whole, {}, DecimalMark::detect, "x.bin")), ElementsAre(2));
  for (std::size_t size = 0; size < whole.size(); ++size) {
    const char* name = size > 8 ? "x.bin" : "x.safetensors";
    EXPECT_THAT(refusal(whole.substr(0, size), {}, name), HasSubstr(name)) << size;
  }
}

TEST(SafetensorsReader, RefusesWithTheCause) {
  const std::pair<std::string, const char*> cases[] = {
      {R"("dtype": "F8_E4M3", "shape": [8], "data_offsets": [0, 8])", "dtype is 'F8_E4M3'"},
      {R"("dtype": 3, "shape": [1], "data_offsets": [0, 8])", "no dtype"},
      {R"("dtype": "F64", "data_offsets": [0, 8])", "no shape"},
      {R"("dtype": "F64", "shape": [-1], "data_offsets": [0, 8])", "whole numbers"},
      {R"("dtype": "F64", "shape": [2], "data_offsets": [0, 8])", "do not span"},
      {R"("dtype": "F64", "shape": [1], "data_offsets": [8, 16])", "truncated"},
      {R"("dtype": "F64", "shape": [4294967296, 4294967296])", "more than 2^63 bytes"},
      {R"("dtype")", "not JSON"}};
  for (const auto& [array, cause] : cases) {
    EXPECT_THAT(refusal(safetensors_of(array, bytes_of(1.0))), HasSubstr(cause));
  }
}

TEST(ArrayFile, KeepsToTheMemoryLimit) {
  ReadOptions options;
  options.max_bytes = 1000;
  const std::string small_integers = npy_of(dictionary("|i1", "200,"), std::string(200, '\1'));
  EXPECT_THROW(ArrayFile("x.npy", small_integers).read(options), UsageError);
  EXPECT_THROW(ArrayFile("x.bin", std::string(1008, '\0')).read(options), UsageError);
  EXPECT_THROW(ArrayFile("x.txt", "1" + std::string(1000, '\n')).read(options), UsageError);
}

}  // namespace
}  // namespace dotbench::bench::files
