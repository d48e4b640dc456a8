// Whether other programs competed for the processors that this one may use.
#pragma once

namespace dotbench::bench {

// Clocks in seconds, of which only the differences mean anything.
struct CpuUse {
  int processors = 1;
  double wall = 0;
  double all = 0;   // What every program has used of those processors.
  double ours = 0;  // What this process and its finished children have.
};

CpuUse cpu_use();

// Whether, in between, others took processors that so many threads needed, or half of them all.
bool was_busy(const CpuUse& before, const CpuUse& after, int threads);

// The same, over the next tenth of a second.
bool is_busy_now(int threads);

}  // namespace dotbench::bench
