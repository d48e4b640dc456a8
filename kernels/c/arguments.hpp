// Checks of what a caller passes. Each throws a Failure that names the argument.
#pragma once

#include "dotbench/dotbench.h"

namespace dotbench::c {

// After these two, no offset within the view overflows.
void check_elements(const char* name, const dotbench_view* view);
void check_indices(const char* name, const dotbench_view* view);

void check_same_type(const dotbench_view& x, const dotbench_view& y);
void check_same_shape(const dotbench_view& x, const dotbench_view& y);
void check_vector(const char* name, const dotbench_view& view);
void check_address(const char* name, const void* address, int type);
dotbench_options checked_options(const dotbench_options* options);

}  // namespace dotbench::c
