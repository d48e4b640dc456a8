// The header of a .npy file is a Python dictionary. It is parsed here, and never evaluated.
#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <set>

#include "dotbench/core/layout.hpp"
#include "inputs/files/binary.hpp"
#include "support/errors.hpp"

namespace dotbench::bench::files {
namespace {

class Literal {
 public:
  explicit Literal(std::string_view text) : rest_(text) {}

  bool take(std::string_view token) {
    skip_spaces();
    if (rest_.substr(0, token.size()) != token) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!take(token)) fail(excerpt(token));
  }

  void expect_end() {
    skip_spaces();
    if (!rest_.empty()) fail("nothing more");
  }

  std::string_view string() {
    const char quote = take("'") ? '\'' : (take("\"") ? '"' : '\0');
    const std::size_t end = rest_.find(quote);
    if (quote == '\0' || end == std::string_view::npos) fail("a string");
    const std::string_view text = rest_.substr(0, end);
    rest_.remove_prefix(end + 1);
    return text;
  }

  bool boolean() {
    if (take("True")) return true;
    if (!take("False")) fail("True or False");
    return false;
  }

  std::vector<Index> lengths() {
    std::vector<Index> lengths;
    expect("(");
    for_each_item(")", [&] {
      Index length = 0;
      const auto [stop, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), length);
      if (error != std::errc{} || length < 0) fail("a length from 0 to 2^63 - 1");
      rest_.remove_prefix(stop - rest_.data());
      take("L");  // Python 2 marks long integers.
      lengths.push_back(length);
    });
    return lengths;
  }

  template <class ReadItem>
  void for_each_item(std::string_view close, ReadItem&& read_item) {
    while (!take(close)) {
      read_item();
      if (!take(",")) return expect(close);
    }
  }

 private:
  void skip_spaces() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
  }

  [[noreturn]] void fail(const std::string& wanted) const {
    throw UsageError(
        fmt::format("the .npy header is broken: expected {} at {}", wanted, excerpt(rest_)));
  }

  std::string_view rest_;
};

void parse_dtype(std::string_view dtype, NpyHeader& header) {
  std::string_view code = dtype;
  header.big_endian = code.substr(0, 1) == ">";
  if (code.find_first_of("<>|=") == 0) code.remove_prefix(1);
  for (const std::string_view known : {"f2", "f4", "f8", "c8", "c16", "i1", "i2", "i4", "i8", "u1",
                                       "u2", "u4", "u8", "b1", "V2"}) {
    if (code != known) continue;
    header.kind = code[0];
    header.item_bytes = code == "c16" ? 16 : code[1] - '0';
    return;
  }
  throw UsageError(fmt::format(
      "the array's dtype is {}. Save it as float16, 32 or 64, complex64 or 128, or integers.",
      excerpt(dtype)));
}

NpyHeader parse_dictionary(std::string_view text) {
  NpyHeader header;
  std::vector<Index> shape;
  Literal literal(text);
  std::set<std::string_view> keys;
  literal.expect("{");
  literal.for_each_item("}", [&] {
    const std::string_view key = literal.string();
    literal.expect(":");
    if (!keys.insert(key).second) throw UsageError("the .npy header repeats " + excerpt(key));
    if (key == "descr") {
      if (literal.take("[")) throw UsageError("the array holds records. Save one field of it.");
      parse_dtype(literal.string(), header);
    } else if (key == "fortran_order") {
      header.fortran_order = literal.boolean();
    } else if (key == "shape") {
      shape = literal.lengths();
    } else {
      throw UsageError("the .npy header has the unknown key " + excerpt(key));
    }
  });
  literal.expect_end();
  if (keys.size() < 3) throw UsageError("the .npy header lacks descr, fortran_order or shape");
  header.set_shape(std::move(shape));
  return header;
}

}  // namespace

std::optional<Type> NpyHeader::type() const {
  if (kind == 'V') return Type::bf16;
  for (const Type type : kAllTypes) {
    const char own_kind = parts_of(type) == 2 ? 'c' : 'f';
    if (kind == own_kind && item_bytes == size_of(type)) return type;
  }
  return std::nullopt;
}

// Zero lengths are left out of the overflow check, so that every product of lengths is safe.
void NpyHeader::set_shape(std::vector<Index> lengths) {
  shape = std::move(lengths);
  if (shape.size() > detail::kMaxRank) {
    throw UsageError(fmt::format("the array has {} dimensions, and the limit is {}. Reshape it.",
                                 shape.size(), detail::kMaxRank));
  }
  Index bytes = static_cast<Index>(item_bytes);
  count = 1;
  for (const Index length : shape) {
    if (length > INT64_MAX / bytes) {
      throw UsageError("the header promises more than 2^63 bytes, which no file holds");
    }
    bytes *= std::max<Index>(length, 1);
    count *= length;
  }
}

NpyHeader read_npy_header(std::istream& in, std::size_t size) {
  const auto read_part = [&](std::size_t count) {
    if (count > size) throw UsageError("the file ends inside its .npy header");
    std::string part(count, '\0');
    read_bytes(in, part.data(), count);
    size -= count;
    return part;
  };
  if (size < kNpyMagic.size() || read_part(kNpyMagic.size()) != kNpyMagic) {
    throw UsageError("the file does not start as a .npy file does");
  }
  const int version = static_cast<unsigned char>(read_part(2)[0]);
  if (version < 1 || version > 3) {
    throw UsageError(fmt::format("the .npy format version is {}, and 1 to 3 are known", version));
  }
  std::size_t length = 0;  // Little-endian, as this machine is.
  read_part(version == 1 ? 2 : 4).copy(reinterpret_cast<char*>(&length), sizeof length);
  if (length > kMaxNpyHeaderBytes) {
    throw UsageError(fmt::format("the .npy header claims {} bytes, and the limit is {}", length,
                                 kMaxNpyHeaderBytes));
  }

  NpyHeader header = parse_dictionary(read_part(length));
  const std::size_t promised = header.data_bytes();
  if (promised != size) {
    throw UsageError(fmt::format(
        "the .npy header promises {} elements in {} bytes, but the file holds {} bytes of data: {}",
        header.count, promised, size,
        promised > size ? "it is truncated" : "something follows the array"));
  }
  return header;
}

}  // namespace dotbench::bench::files
