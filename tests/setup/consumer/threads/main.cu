// Prints a dot from the CPU, and the threads that the process has after it.
#include <cstdio>
#include <dotbench/cpu.hpp>
#include <filesystem>
#include <iterator>
#include <vector>

int main() {
  const std::vector<double> ones(500000, 1);
  const dotbench::View x(ones.data(), 500000);
  const double dot = dotbench::cpu::dot(x, x, 3);
  const std::filesystem::directory_iterator threads("/proc/self/task");
  std::printf("%g on %td threads\n", dot, std::distance(begin(threads), end(threads)));
}
