// What the Python package asks of libdotbench.so beyond its header. The two are installed together,
// so none of this is public.
#pragma once

#include "dotbench/dotbench.h"

namespace dotbench::c {

// Dense memory for results of the type DOTBENCH_F16 or DOTBENCH_BF16.
struct NarrowResults {
  void* first;
  int type;
};

}  // namespace dotbench::c

// As dotbench_reduce() of real elements into floats. It then gives `narrow` the same results, which
// an exact call has rounded only once.
extern "C" int dotbench_detail_reduce_narrow(int operation, const dotbench_view* x,
                                             const dotbench_view* y, int axis, void* results,
                                             dotbench::c::NarrowResults narrow,
                                             const dotbench_options* options);
