#include "assembly.hpp"

#include <algorithm>
#include <random>

namespace cg {

Elements membrane(int side) {
  static constexpr int kCorners[4][2] = {{0, 0}, {0, 1}, {1, 1}, {1, 0}};
  constexpr double kCouplings[4] = {4, -1, -2, -1};  // By the steps from one corner to the other.
  const auto node = [side](int i, int j, int corner) {
    i += kCorners[corner][0];
    j += kCorners[corner][1];
    return i >= 0 && i < side && j >= 0 && j < side ? i * side + j : -1;
  };
  Elements elements{side * side, {}};
  std::minstd_rand random;
  for (int i = -1; i < side; ++i) {
    for (int j = -1; j < side; ++j) {
      const double stiffness = static_cast<double>(random() % 1000 + 10) / 60;
      for (int a = 0; a < 4; ++a) {
        for (int b = 0; b < 4; ++b) {
          const Contribution each{node(i, j, a), node(i, j, b),
                                  stiffness * kCouplings[(a - b + 4) % 4]};
          if (each.row >= 0 && each.column >= 0) elements.contributions.push_back(each);
        }
      }
    }
  }
  return elements;
}

Elements entries_of(const SparseMatrix& matrix) {
  Elements elements{matrix.size(), {}};
  for (int row = 0; row < matrix.size(); ++row) {
    for (int k = matrix.starts[row]; k < matrix.starts[row + 1]; ++k) {
      elements.contributions.push_back({row, matrix.columns[k], matrix.values[k]});
    }
  }
  return elements;
}

void shuffle(Elements& elements, std::uint64_t seed) {
  std::shuffle(elements.contributions.begin(), elements.contributions.end(), std::mt19937_64(seed));
}

SparseMatrix assemble(const Elements& elements, bool exact, Device& device) {
  const std::vector<Contribution>& all = elements.contributions;
  std::vector<std::vector<int>> of_row(elements.size);
  std::vector<double> terms;
  for (const Contribution& each : all) {
    of_row[each.row].push_back(static_cast<int>(terms.size()));
    terms.push_back(each.value);
  }

  SparseMatrix matrix{{0}, {}, {}};
  std::vector<int> index(all.size()), last_entry_of(elements.size, -1);
  for (const std::vector<int>& row : of_row) {
    for (const int k : row) {
      int& entry = last_entry_of[all[k].column];
      if (entry < matrix.starts.back()) {
        entry = static_cast<int>(matrix.columns.size());
        matrix.columns.push_back(all[k].column);
      }
      index[k] = entry;
    }
    matrix.starts.push_back(static_cast<int>(matrix.columns.size()));
  }
  matrix.values = device.scatter_add(terms, index, matrix.starts.back(), exact);
  return matrix;
}

}  // namespace cg
