// A dot product whose bits do not depend on the number of ranks, beside a plain one whose bits do.
//
//   mpicxx -std=c++17 -O2 -Ikernels/include examples/mpi_dot.cpp -o mpi_dot
//   mpiexec -n 3 ./mpi_dot
#include <mpi.h>

#include <cmath>
#include <cstdint>
#include <cstdio>
#include <dotbench/mpi.hpp>
#include <vector>

constexpr std::int64_t kLength = 100003;

// Mixed signs and sizes, so that the order of a plain sum matters.
double element(std::int64_t i, std::int64_t step) {
  return std::ldexp(static_cast<double>(i * step % 2001 - 1000) / 7, static_cast<int>(i % 41));
}

// MPI's default error handler ends the job when a call fails.
int main(int argc, char** argv) {
  // The sums use OpenMP's threads, of which only this one calls MPI.
  int level = MPI_THREAD_SINGLE;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
  if (level < MPI_THREAD_FUNNELED) MPI_Abort(MPI_COMM_WORLD, 1);
  int rank = 0;
  int ranks = 1;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);

  std::vector<double> x;
  std::vector<double> y;
  for (std::int64_t i = kLength * rank / ranks; i < kLength * (rank + 1) / ranks; ++i) {
    x.push_back(element(i, 7919));
    y.push_back(element(i, 104729));
  }
  const dotbench::View<double> my_x(x.data(), static_cast<dotbench::Index>(x.size()));
  const dotbench::View<double> my_y(y.data(), static_cast<dotbench::Index>(y.size()));

  const double exact = dotbench::mpi::exact_dot(my_x, my_y, MPI_COMM_WORLD);

  double plain = dotbench::cpu::dot(my_x, my_y);
  MPI_Allreduce(MPI_IN_PLACE, &plain, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);

  if (rank == 0) std::printf("exact %a\nplain %a\n", exact, plain);
  MPI_Finalize();
}
