// MPI's default error handler ends the job when a call fails.
#include "solver.hpp"

#include <algorithm>
#include <cmath>
#include <dotbench/mpi.hpp>
#include <stdexcept>
#include <string>

namespace cg {

Solver::Solver(const Matrix& a, const Settings& settings, Device& device, MPI_Comm comm)
    : settings_(settings), device_(device), comm_(comm) {
  const auto* grid = std::get_if<Poisson>(&a);
  size_ = grid != nullptr ? grid->side * grid->side : std::get<SparseMatrix>(a).size();
  int rank = 0, ranks = 0;
  MPI_Comm_rank(comm, &rank);
  MPI_Comm_size(comm, &ranks);
  for (Index k = 0; k < ranks; ++k) {
    first_rows_.push_back(static_cast<int>(size_ * k / ranks));
    row_counts_.push_back(static_cast<int>(size_ * (k + 1) / ranks) - first_rows_.back());
  }
  const int first_row = first_rows_[rank];
  rows_ = row_counts_[rank];

  whole_p_ = upload(std::vector<double>(size_, 1));
  p_ = whole_p_ + first_row;
  q_ = allocate<double>(rows_);
  x_ = allocate<double>(rows_);
  r_ = upload(std::vector<double>(rows_, 1));
  pq_ = allocate<double>(settings.most_iterations);
  rr_ = allocate<double>(settings.most_iterations + 1);
  const double bb = size_;
  device_.copy(rr_, &bb, sizeof bb);
  rr_goal_ = settings.tolerance * settings.tolerance * bb;

  multiply_ = {rows_, {}, {p_, q_}};
  if (grid != nullptr) {
    multiply_.step = Multiply<Poisson>{*grid, first_row, whole_p_, q_};
  } else {
    const auto& sparse = std::get<SparseMatrix>(a);
    const SparseRows rows{upload(sparse.starts), upload(sparse.columns), upload(sparse.values)};
    multiply_.step = Multiply<SparseRows>{rows, first_row, whole_p_, q_};
    if (!settings.uses_spmv) return;
    const Index entries = sparse.starts.back();
    own_rows_ = {
        {rows.values, entries}, {rows.columns, entries}, {rows.starts + first_row, rows_ + 1}};
    multiply_.step = multiply_.operands;
  }
}

void Solver::iterate() {
  if (iterations_ == settings_.most_iterations) throw std::logic_error("no iterations are left");
  double* rr = rr_ + iterations_;
  double* pq = pq_ + iterations_;
  ++iterations_;
  if (own_rows_) device_.spmv(*own_rows_, {whole_p_, size_}, q_, is_exact(settings_.dots));
  run(multiply_, pq);
  run({rows_, Update{rr, pq, rr_goal_, p_, q_, x_, r_}, {r_, r_}}, rr + 1);
  device_.run(rows_, NewDirection{rr, r_, p_});
  if (row_counts_.size() > 1) device_.copy(whole_p_, gather(p_).data(), size_ * sizeof(double));
}

void Solver::run(const StepWithDot& work, double* result) {
  if (row_counts_.size() == 1) return device_.run(work, settings_.dots, result);
  double total = 0;
  if (is_exact(settings_.dots)) {
    total = dotbench::mpi::exact_sums(device_.run_part(work, settings_.dots), comm_)[0];
  } else {
    device_.run(work, settings_.dots, result);
    device_.copy(&total, result, sizeof total);
    MPI_Allreduce(MPI_IN_PLACE, &total, 1, MPI_DOUBLE, MPI_SUM, comm_);
  }
  device_.copy(result, &total, sizeof total);
}

Outcome Solver::solve() {
  // Waiting for a GPU costs more than a short iteration does.
  const int between_looks = row_counts_.size() == 1 ? 32 : 1;
  for (;;) {
    const int first = iterations_;
    const int count = std::min(between_looks, settings_.most_iterations - first);
    for (int k = 0; k < count; ++k) iterate();
    const std::vector<double> rr = download(rr_ + first, count + 1);
    const std::vector<double> pq = download(pq_ + first, count);
    for (int k = 0; k <= count; ++k) {
      const bool converged = rr[k] <= rr_goal_;
      if (converged || first + k == settings_.most_iterations) {
        return {first + k, std::sqrt(rr[k] / size_), converged};
      }
      if (k < count && !(pq[k] > 0 && std::isfinite(pq[k]) && std::isfinite(rr[k + 1]))) {
        throw std::domain_error("iteration " + std::to_string(first + k + 1) +
                                " broke down: the matrix is not positive definite, or its "
                                "numbers are too large or too small for a double");
      }
    }
  }
}

std::vector<double> Solver::solution() { return gather(x_); }

std::vector<double> Solver::gather(const double* mine) {
  std::vector<double> whole(size_);
  MPI_Allgatherv(download(mine, rows_).data(), rows_, MPI_DOUBLE, whole.data(), row_counts_.data(),
                 first_rows_.data(), MPI_DOUBLE, comm_);
  return whole;
}

template <class T>
T* Solver::allocate(Index count) {
  return static_cast<T*>(memory_.emplace_back(device_.allocate(count * sizeof(T))).get());
}

template <class T>
T* Solver::upload(const std::vector<T>& values) {
  T* copy = allocate<T>(static_cast<Index>(values.size()));
  device_.copy(copy, values.data(), values.size() * sizeof(T));
  return copy;
}

std::vector<double> Solver::download(const double* values, Index count) {
  std::vector<double> copy(count);
  device_.copy(copy.data(), values, count * sizeof(double));
  return copy;
}

}  // namespace cg
