// What the Python package asks of libdotbench.so beyond its header. The two are installed together,
// so none of this is public.
#pragma once

#include "dotbench/dotbench.h"

namespace dotbench::c {

// Neighbouring dimensions, at most three, or DOTBENCH_ALL_AXES.
struct Axes {
  int first;
  int count = 1;
};

// Dense memory for results of the type DOTBENCH_F16 or DOTBENCH_BF16.
struct NarrowResults {
  void* first;
  int type;
};

}  // namespace dotbench::c

// As dotbench_reduce(). If `narrow` has an address, the elements are real and the results floats.
// It then gets the same results, which an exact call has rounded only once.
extern "C" int dotbench_detail_reduce(int operation, const dotbench_view* x, const dotbench_view* y,
                                      dotbench::c::Axes axes, void* results,
                                      dotbench::c::NarrowResults narrow,
                                      const dotbench_options* options);
