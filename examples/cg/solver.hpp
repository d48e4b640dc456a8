// Conjugate gradients for A x = b, where b is all ones and x starts as zero. Each rank takes a run
// of rows. To keep the example short, every rank holds all of A and gathers all of p.
#pragma once

#include <mpi.h>

#include <memory>
#include <optional>
#include <variant>
#include <vector>

#include "device.hpp"
#include "matrix_market.hpp"

namespace cg {

using Matrix = std::variant<Poisson, SparseMatrix>;

struct Settings {
  Dots dots = Dots::fused_exact;
  double tolerance = 1e-10;  // Of |r| / |b|.
  int most_iterations = 100'000;
  bool uses_spmv = false;  // In place of a step that adds each row from left to right.
};

struct Outcome {
  int iterations;
  double residual;  // |r| / |b|
  bool converged;
};

// Every call but the constructor is collective.
class Solver {
 public:
  Solver(const Matrix& a, const Settings& settings, Device& device, MPI_Comm comm);

  // Throws if A turns out not to be positive definite.
  Outcome solve();
  // One more iteration. On a single rank it does not wait for the device.
  void iterate();
  // The rows of all ranks.
  std::vector<double> solution();

 private:
  template <class T>
  T* allocate(Index count);
  template <class T>
  T* upload(const std::vector<T>& values);
  std::vector<double> download(const double* values, Index count);
  std::vector<double> gather(const double* mine);
  void run(const StepWithDot& work, double* result);

  Settings settings_;
  Device& device_;
  MPI_Comm comm_;
  int size_;
  std::vector<int> first_rows_, row_counts_;  // Of each rank.
  int rows_;
  int iterations_ = 0;

  std::vector<std::shared_ptr<void>> memory_;
  double *whole_p_, *p_, *q_, *x_, *r_;
  double *rr_, *pq_;  // One for each iteration.
  double rr_goal_;
  StepWithDot multiply_;
  std::optional<CsrMatrix> own_rows_;  // If spmv multiplies.
};

}  // namespace cg
