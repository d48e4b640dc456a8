// The values of a problem's operands, for a device to fill in or for the host to read.
#pragma once

#include <string>

#include "inputs/fill.hpp"
#include "model/problem.hpp"

namespace dotbench::bench {

Fill element_fill(const Problem& problem, Side side);
Fill index_fill(const Problem& problem);

// Terms that cancel must meet in one output. Under a pattern only the host knows which do, so no
// Fill describes them.
bool is_filled_by_host(const Problem& problem);

// The same for two generated problems only if they have the same answer, as when only their strides
// differ. Empty if any operand is stored.
std::string answer_key(const Problem& problem);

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
    if (pattern_) return {round_to(type, within_its_output(position)), 0};
    const Index key = fill_.keys.offset_of(position);
    return {round_to(type, fill_.elements.value(key, 0)),
            complex ? round_to(type, fill_.elements.value(key, 1)) : 0};
  }

 private:
  double within_its_output(Index position) const;

  Fill fill_;
  const void* data_;
  Index offset_;
  SharedPattern pattern_;  // Only if the host fills it.
};

}  // namespace dotbench::bench
