// An operation with its inputs, before any device or variant is chosen.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "cases/fill.hpp"
#include "variants/call.hpp"

namespace dotbench::bench {

// One operand: a view of a buffer whose start a device aligns to 256 bytes.
struct Array {
  Layout layout;
  Index offset = 0;    // Of the first logical element.
  Index capacity = 0;  // The buffer's elements.
  // `capacity` elements in host memory, or null where the problem's recipe generates them.
  std::shared_ptr<const void> data;
};

// How far a view reaches below and above its first logical element. Throws LayoutError past 2^56.
struct Reach {
  Index below = 0;
  Index above = 0;
};
Reach reach_of(const Layout& layout);

// Elements that a stride of zero repeats count once.
Index distinct_elements(const Layout& layout);

// A generated operand in the smallest buffer that has `lead` unused elements at its start.
Array generated_array(const Layout& layout, Index lead = 0);
Array generated_vector(Index size, Index stride = 1, Index lead = 0);

// A dense vector of these numbers, complex parts interleaved, each rounded to the type.
Array stored_vector(Type type, const std::vector<double>& parts);

// The indices of a gather, one for each element of x.
struct IndexArray {
  int bits = 32;
  int base = 0;
  IndexOrder order = IndexOrder::ascending;  // Of generated ones.
  std::uint64_t seed = 0;                    // Likewise.
  // With the base included, or null where they are generated.
  std::shared_ptr<const std::vector<Index>> data;
};

// How the operands without data are generated.
struct Recipe {
  Data data = Data::uniform;
  std::uint64_t seed = 1;
  double condition = 0;  // What ill_conditioned aims at.
  // The structure test's: see Generator.
  int magnitude = 1;
  int period_bits = 0;
  Index pass = 0;
  bool sparse_y = false;  // Which operand has the zeros.
};

struct Problem {
  Op op = Op::dot;
  Type type = Type::f32;
  Array x;
  Array y;           // Left empty for iamax and iamin.
  IndexArray index;  // Only for gather.
  Recipe recipe;
};

// Throws UsageError if the shapes do not suit the operation, a view leaves its buffer, an index is
// out of range or the recipe cannot be met. All else takes a problem that has passed this.
void validate(const Problem& problem);

// The call without pointers, which is what Variant::refuse and Variant::relevant look at.
Call describe_call(const Problem& problem);

// The device memory that the inputs and the result take.
std::size_t footprint_bytes(const Problem& problem);

// The same for two generated problems only if they have the same answer, as when only their strides
// differ. Empty if any operand is stored.
std::string answer_key(const Problem& problem);

enum class Side : std::uint8_t { x, y };

inline const Array& array_of(const Problem& problem, Side side) {
  return side == Side::x ? problem.x : problem.y;
}

Fill element_fill(const Problem& problem, Side side);
Fill index_fill(const Problem& problem);

inline IndexGenerator index_generator(const Problem& problem) {
  return {problem.index.order, scramble(problem.index.seed), problem.x.layout.shape[0],
          problem.y.layout.shape[0]};
}

// Reads an operand on the host by logical position, whether it is stored or generated.
class ElementReader {
 public:
  ElementReader(const Problem& problem, Side side);

  // An imaginary part is 0 for a real type.
  Complex<double> operator[](Index position) const {
    const Type type = fill_.elements.type;
    const bool complex = parts_of(type) == 2;
    if (data_ != nullptr) {
      const Index at = (offset_ + fill_.layout.offset_of(position)) * parts_of(type);
      return {load_part(type, data_, at), complex ? load_part(type, data_, at + 1) : 0};
    }
    const Index key = fill_.keys.offset_of(position);
    return {round_to(type, fill_.elements.value(key, 0)),
            complex ? round_to(type, fill_.elements.value(key, 1)) : 0};
  }

 private:
  Fill fill_;
  const void* data_;
  Index offset_;
};

}  // namespace dotbench::bench
