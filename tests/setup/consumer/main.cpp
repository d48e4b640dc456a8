#include <cstdio>
#include <dotbench/cpu.hpp>

int main() {
  const double x[] = {1e100, 3, -1e100};
  const double y[] = {1, 2, 1};
  std::printf("%g\n", dotbench::cpu::exact_dot(dotbench::View(x, 3), dotbench::View(y, 3)));
}
