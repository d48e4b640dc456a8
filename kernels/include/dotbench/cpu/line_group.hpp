// Lines that start at equal steps, which one loop reduces together.
#pragma once

#include <cstdint>

#include "dotbench/cpu/copy.hpp"
#include "dotbench/cpu/exact.hpp"

namespace dotbench::detail::host {

template <class T>
struct GroupOperand {
  const T* first;
  Index line_step;
  Layout line;

  ViewLoader<T> loader(Index which) const { return {first + which * line_step, line}; }
};

// Without a y, `y` is `x` again.
template <class T, class Out>
struct LineGroup {
  GroupOperand<T> x;
  GroupOperand<T> y;
  int count;
  Out* results;
  Index result_step;
};

// The lines of a group that a loop could not settle. They are redone after it, to save stack.
struct DeclinedLines {
  static constexpr int kMost = 1024;
  int count = 0;
  std::int16_t lines[kMost];

  void add(int line) { lines[count++] = static_cast<std::int16_t>(line); }
  void add_all(int size) {
    for (int line = 0; line < size; ++line) add(line);
  }
};

// A call may take 64 KiB of stack, so the readers of x and y share the room of one.
template <class Rule, class T>
using ReaderOf = RowReader<T, Rule::kReadsY ? 8192 : 16384>;

// Each thread has a floating-point state of its own.
template <class Rule>
bool suits_this_thread() {
  return !Rule::kIsExact || has_default_float_state();
}

}  // namespace dotbench::detail::host
