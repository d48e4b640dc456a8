#include <dotbench/dotbench.h>
#include <stdio.h>

// Any argument asks for the GPU, which only a library without CUDA may be given these numbers for.
int main(int argc, char** argv) {
  const double numbers[] = {1e30, 6, -1e30};
  const int64_t length = 3, stride = 1;
  const dotbench_view x = {numbers, DOTBENCH_F64, 1, &length, &stride};
  const dotbench_options options = {.exact = 1, .device = argc > 1 ? DOTBENCH_GPU : DOTBENCH_CPU};
  double sum = 0;
  const int status = dotbench_reduce(DOTBENCH_SUM, &x, NULL, DOTBENCH_ALL_AXES, &sum, &options);
  if (status == DOTBENCH_OK) {
    printf("%g\n", sum);
  } else {
    fprintf(stderr, "%s: %s\n", argv[0], dotbench_last_error());
  }
  return status;
}
