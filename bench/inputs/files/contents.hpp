// The numbers of one file, converted to the element type that the caller asked for.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "inputs/files/printed_digits.hpp"
#include "model/types.hpp"

namespace dotbench::bench::files {

// One real number or index, or a complex number of two parts.
struct Element {
  Scalar scalar = Scalar::f64;
  int parts = 1;

  bool is_index() const { return scalar == Scalar::i32 || scalar == Scalar::i64; }
  std::size_t scalar_bytes() const;
  std::size_t bytes() const { return scalar_bytes() * parts; }
  std::string name() const;
};

Element element_of(Type type);

enum class DecimalMark : std::uint8_t { detect, point, comma };

struct ReadOptions {
  Element element;
  DecimalMark decimal = DecimalMark::detect;
  bool expects_matrix = false;  // Settles "1,2" over "3,4" as two columns.
  std::size_t max_bytes = SIZE_MAX;
  bool keeps_digits = false;  // Fills Contents::printed.
};

// What a file shows of the numbers as the program that wrote it held them.
struct Origin {
  PrintedDigits digits;  // If it is text.
  int integer_bits = 0;  // If it stores integers.
};

struct Contents {
  std::vector<std::byte> bytes;  // In the order of the file.
  std::vector<Index> shape;
  bool column_major = false;
  bool is_text = false;
  Origin origin;
  bool has_column_names = false;
  bool counts_its_rows = false;   // The first column goes 0, 1, 2 or 1, 2, 3 to its end.
  std::string first_column_name;  // If it has one.
  std::string column_of_totals;   // Its name, if one seems to add up the others.
  // pandas heads a single column "0". That changes no sum, but it moves every position.
  std::string doubt_about_first_zero;
  std::vector<Index> gaps;  // For each empty line of a single column, the numbers above it.
  std::vector<std::string> printed;  // Each number of a text, with a decimal point.
  std::vector<std::string> notes;    // What the reader decided, for the user to see.

  bool has_inner_gap() const {
    return std::any_of(gaps.begin(), gaps.end(), [&](Index at) { return at > 0 && at < shape[0]; });
  }
};

// Writes one part, rounded to nearest. False if a finite number is too large for the format, or an
// index is not whole. Long double holds every 64-bit integer, so nothing is rounded twice.
bool store(Scalar scalar, long double value, std::byte* to);

// Throws unless `count` elements fit the limit of `options`.
void require_room(std::size_t count, const ReadOptions& options);

// A piece of a file in quotes, cut short and safe to print.
std::string excerpt(std::string_view text, std::size_t longest = 40);

}  // namespace dotbench::bench::files
