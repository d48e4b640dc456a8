// An operation with its inputs, before any device or variant is chosen.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "model/array.hpp"
#include "model/axes.hpp"
#include "model/recipe.hpp"

namespace dotbench::bench {

// The indices of a gather, one for each element of x. A pattern takes only the bits and the base.
struct IndexArray {
  int bits = 32;
  int base = 0;
  IndexOrder order = IndexOrder::ascending;  // Of generated ones.
  std::uint64_t seed = 0;                    // Likewise.
  // With the base included, or null where they are generated.
  std::shared_ptr<const std::vector<Index>> data;
};

struct Problem {
  Op op = kDefaultOp;
  Type type = Type::f32;
  Array x;
  Array y;  // Left empty where the operation reads none.
  IndexArray index;
  Recipe recipe;
  Axes axis = {};
  SharedPattern pattern = nullptr;  // Of a ragged operation.
  Index ddof = 0;
  double eps = kUsualEps;
};

// Throws UsageError if the shapes do not suit the operation, a view leaves its buffer, an index is
// out of range or the recipe cannot be met. All else takes a problem that has passed this.
void validate(const Problem& problem);

// The call without pointers, which is what Variant::refuse and Variant::relevant look at.
Call describe_call(const Problem& problem, const CallOptions& options = {});

inline Extent extent_of(const Problem& problem) { return operation(problem.op).extent(problem); }

// What --size gives.
inline Index size_of(const Problem& problem) { return operation(problem.op).size(problem); }

// How many numbers each output is.
inline int result_parts(const Problem& problem) {
  return operation(problem.op).result_parts(parts_of(problem.type));
}

inline Index entries_per_output(const Problem& problem) {
  return operation(problem.op).gives_rows ? extent_of(problem).length : result_parts(problem);
}

// How many real products are added into each of those numbers, at most.
inline Index products_per_sum(const Problem& problem) {
  return extent_of(problem).longest() *
         operation(problem.op).products_per_term(parts_of(problem.type));
}

// How many numbers the result has: a complex one counts twice.
Index result_entries(const Problem& problem);

// Says so if these are more terms than the exact reference can add in some minutes.
std::optional<std::string> too_many_terms(Index terms);

// The bytes that any kernel must read, each counted once, and those of any rows that it writes.
Index bytes_read(const Problem& problem);

// The leading part of a problem, in the same buffers, with about `terms` terms if it can be cut so
// short.
Problem shortened(const Problem& problem, Index terms);

// The device memory that the inputs and the result take.
std::size_t footprint_bytes(const Problem& problem);

inline const Array& array_of(const Problem& problem, Side side) {
  return side == Side::x ? problem.x : problem.y;
}

// Where a term's second factor is read. Without y it is x again, as a norm needs.
inline Side second_side(const Problem& problem) {
  return operation(problem.op).reads_y ? Side::y : Side::x;
}

inline IndexGenerator index_generator(const Problem& problem) {
  return {problem.index.order, scramble(problem.index.seed), problem.x.layout.shape[0],
          problem.y.layout.shape[0]};
}

}  // namespace dotbench::bench
