#include "matrix_market.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "inputs/files/matrix_market.hpp"

namespace cg {
namespace {

using File = dotbench::bench::files::MatrixMarketFile;
using Entry = File::Entry;

// Some programs add repeated entries and others keep the last, so neither is safe to assume.
void refuse_repeats(const File& file, const std::vector<Entry>& sorted) {
  for (std::size_t k = 1; k < sorted.size(); ++k) {
    if (sorted[k - 1] < sorted[k]) continue;
    file.fail(sorted[k].line, "entry " + sorted[k].place() + " was already given on line " +
                                  std::to_string(sorted[k - 1].line) +
                                  ". Add up repeated entries before saving.");
  }
}

std::vector<double> positive_diagonal(const File& file, const std::vector<Entry>& entries) {
  std::vector<double> diagonal(file.rows);
  for (const Entry& entry : entries) {
    if (entry.row == entry.column) diagonal[entry.row] = entry.value;
  }
  for (int row = 0; row < file.rows; ++row) {
    if (diagonal[row] > 0) continue;
    file.fail(0, "entry " + Entry{row, row, 0, 0}.place() +
                     " is missing or not positive, so the matrix is not positive definite");
  }
  return diagonal;
}

// Assembly and printing leave small differences, which do no harm.
void require_symmetry(const File& file, const std::vector<Entry>& sorted,
                      const std::vector<double>& diagonal) {
  for (const Entry& entry : sorted) {
    const Entry mirror{entry.column, entry.row, 0, 0};
    const auto found = std::lower_bound(sorted.begin(), sorted.end(), mirror);
    const double other = found != sorted.end() && !(mirror < *found) ? found->value : 0;
    const double scale = std::sqrt(diagonal[entry.row]) * std::sqrt(diagonal[entry.column]);
    if (std::fabs(entry.value - other) <= 1e-6 * scale) continue;
    file.fail(entry.line, "the matrix is not symmetric: entry " + entry.place() + " differs from " +
                              mirror.place());
  }
}

}  // namespace

SparseMatrix read_matrix_market(const std::string& path) {
  File file(path);
  if (file.field == "pattern" || file.symmetry == "skew-symmetric") {
    file.fail(0, "the header says '" + (file.field == "pattern" ? file.field : file.symmetry) +
                     "', and the solver needs the values of a symmetric matrix");
  }
  if (file.rows != file.columns) file.fail(file.line(), "the matrix is not square");
  if (file.announced < file.rows)
    file.fail(file.line(), "there are too few entries to fill the diagonal");
  const std::vector<Entry> entries = file.read_entries();
  refuse_repeats(file, entries);
  require_symmetry(file, entries, positive_diagonal(file, entries));

  SparseMatrix matrix{std::vector<int>(file.rows + 1), {}, {}};
  for (const Entry& entry : entries) {
    ++matrix.starts[entry.row + 1];
    matrix.columns.push_back(entry.column);
    matrix.values.push_back(entry.value);
  }
  std::partial_sum(matrix.starts.begin(), matrix.starts.end(), matrix.starts.begin());
  return matrix;
}

}  // namespace cg
