// `explain` for an operation that gives rows.
#pragma once

#include "explain/report.hpp"
#include "support/text.hpp"

namespace dotbench::bench {

// Fills in the reference, and judges each result in `got`. Throws UsageError.
void explain_rows(const Words& got, files::DecimalMark decimal, Explanation& explanation);

}  // namespace dotbench::bench
