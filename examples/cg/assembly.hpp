// Matrices that are sums of elements, which may come in any order.
#pragma once

#include <cstdint>
#include <vector>

#include "device.hpp"
#include "matrix_market.hpp"

namespace cg {

// What an element adds to one entry.
struct Contribution {
  int row;
  int column;
  double value;
};

struct Elements {
  int size;  // Of the matrix.
  std::vector<Contribution> contributions;
};

// A square membrane of side x side free nodes, in bilinear elements of uneven stiffness.
Elements membrane(int side);
// Each entry is an element.
Elements entries_of(const SparseMatrix& matrix);

void shuffle(Elements& elements, std::uint64_t seed);

// A row's columns come in the order in which they first appear.
SparseMatrix assemble(const Elements& elements, bool exact, Device& device);

}  // namespace cg
