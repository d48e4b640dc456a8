#include "inputs/files/binary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "support/errors.hpp"

namespace dotbench::bench::files {
namespace {

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);

using Load = long double (*)(const std::byte*);

template <class Stored>
long double load(const std::byte* from) {
  Stored value;
  std::memcpy(&value, from, sizeof value);
  if constexpr (std::is_arithmetic_v<Stored>) {
    return value;
  } else {
    return detail::widen(value);
  }
}

template <class Signed>
Load integer_loader(char kind) {
  return kind == 'i' ? load<Signed> : load<std::make_unsigned_t<Signed>>;
}

Load loader(char kind, std::size_t bytes) {
  if (kind == 'V') return load<BFloat16>;
  if (kind == 'f' || kind == 'c') {
    return bytes == 2 ? load<Half> : (bytes == 4 ? load<float> : load<double>);
  }
  if (bytes == 1) return integer_loader<std::int8_t>(kind);
  if (bytes == 2) return integer_loader<std::int16_t>(kind);
  return bytes == 4 ? integer_loader<std::int32_t>(kind) : integer_loader<std::int64_t>(kind);
}

void swap_bytes(std::vector<std::byte>& bytes, std::size_t width) {
  for (auto at = bytes.begin(); at != bytes.end(); at += width) std::reverse(at, at + width);
}

void convert(std::istream& in, const NpyHeader& header, Element element, std::byte* to) {
  constexpr std::size_t kPiece = 1U << 14U;
  const int parts = header.kind == 'c' ? 2 : 1;
  const std::size_t width = header.item_bytes / parts;
  const std::size_t to_width = element.scalar_bytes();
  const Load load_part = loader(header.kind, width);
  std::vector<std::byte> piece;
  for (std::size_t done = 0; done < header.count; done += kPiece) {
    const std::size_t count = std::min(kPiece, header.count - done);
    piece.resize(count * header.item_bytes);
    read_bytes(in, piece.data(), piece.size());
    if (header.big_endian) swap_bytes(piece, width);
    for (std::size_t i = 0; i < count; ++i, to += to_width * element.parts) {
      for (int part = 0; part < parts; ++part) {
        const long double value = load_part(&piece[(i * parts + part) * width]);
        if (store(element.scalar, value, to + part * to_width)) continue;
        throw UsageError(fmt::format("element {} is {}, which does not fit {}", done + i,
                                     static_cast<double>(value), element.name()));
      }
    }
  }
}

}  // namespace

void read_bytes(std::istream& in, void* to, std::size_t count) {
  if (count > 0 && !in.read(static_cast<char*>(to), static_cast<std::streamsize>(count))) {
    throw UsageError("the file could not be read to its end");
  }
}

Contents read_npy_data(std::istream& in, const NpyHeader& header, const ReadOptions& options) {
  const Element element = options.element;
  if (header.kind == 'c' && element.parts == 1) {
    throw UsageError("the array is complex, and cannot be read as " + element.name());
  }
  // NumPy has no bfloat16, so people save its bits as integers.
  if (!header.type() && header.item_bytes == 2 && element.scalar_bytes() == 2) {
    throw UsageError(fmt::format(
        "are its 16-bit integers the bit patterns of {}? If so, save the array as a.view('{}'). If "
        "they are numbers, save it as a.astype('float32').",
        element.name(), element.scalar == Scalar::bf16 ? "V2" : "float16"));
  }
  require_room(header.count, options);
  Contents contents;
  contents.shape = header.shape.empty() ? std::vector<Index>{1} : header.shape;
  contents.column_major = header.fortran_order;
  contents.bytes.resize(header.count * element.bytes());

  const std::optional<Type> type = header.type();
  if (type && element_of(*type).scalar == element.scalar &&
      element_of(*type).parts == element.parts) {
    read_bytes(in, contents.bytes.data(), contents.bytes.size());
    if (header.big_endian) swap_bytes(contents.bytes, element.scalar_bytes());
    return contents;
  }
  convert(in, header, element, contents.bytes.data());
  if (!type) contents.origin.integer_bits = static_cast<int>(8 * header.item_bytes);
  if (!element.is_index()) {
    contents.notes.push_back(fmt::format(
        "converted {} to {}", type ? element_of(*type).name() : "integers", element.name()));
  }
  return contents;
}

Contents read_raw(std::istream& in, std::size_t size, const ReadOptions& options) {
  const Element element = options.element;
  if (size % element.bytes() != 0) {
    throw UsageError(fmt::format("its {} bytes are not a whole number of {} values of {} bytes",
                                 size, element.name(), element.bytes()));
  }
  require_room(size / element.bytes(), options);
  Contents contents;
  contents.shape = {static_cast<Index>(size / element.bytes())};
  contents.bytes.resize(size);
  read_bytes(in, contents.bytes.data(), size);
  contents.notes.emplace_back("read as raw binary");
  return contents;
}

}  // namespace dotbench::bench::files
