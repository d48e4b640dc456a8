// One call of the C interface on Python's arrays.
#pragma once

#include "array.hpp"
#include "operands.hpp"

namespace dotbench::python {

struct Operation {
  const char* name;  // Of its constant in the module.
  int number;
  bool takes_y;
};

inline constexpr Operation kOperations[] = {
    {"DOT", DOTBENCH_DOT, true},       {"DOTC", DOTBENCH_DOTC, true},
    {"SUM", DOTBENCH_SUM, false},      {"MEAN", DOTBENCH_MEAN, false},
    {"ASUM", DOTBENCH_ASUM, false},    {"NRM2", DOTBENCH_NRM2, false},
    {"VAR", DOTBENCH_VAR, false},      {"COSINE", DOTBENCH_COSINE, true},
    {"SQDIST", DOTBENCH_SQDIST, true},
};

bool takes_y(int operation);

struct Request {
  int operation;
  bool exact;
  AxisSet axes;
  const Exchange* exchange;  // If there is one, it reads the arrays and gives the stream.
  std::uintptr_t stream;
  bool wait;
};

// These raise Python's exceptions. The last needs no GIL.
void check_beside(const Array& x, const char* name, const Array& other, const ElementType& type);
void check_out(const Array& out, const Array& x, const Array* y, std::int64_t results);
dotbench_options options_for(const Request& call, const Array& x);
void require_success(int status);

// `y` may be null, and `narrow` None. Raises Python's exceptions. Returns false, with nothing done,
// if the operands need a copy.
bool run(const Request& call, const Array& x, const Array* y, nb::handle out, nb::handle narrow);
// Its last step, for operands that fit and results that suit them. `narrow` may be null.
void run_checked(const Request& call, const Array& x, const Operands& operands, bool has_y,
                 const Array& out, const Array* narrow);

const ElementType& result_of(int operation, const ElementType& element);

}  // namespace dotbench::python
