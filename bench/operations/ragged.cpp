#include "operations/ragged.hpp"

#include <fmt/format.h>

#include <set>

#include "judge/asked_shapes.hpp"
#include "model/names.hpp"

namespace dotbench::bench {
namespace {

constexpr Index kUsualLength = 16;

Index width_of(const Layout& x) { return x.rank == 2 ? x.shape[1] : 1; }

// How a check lays out its operands.
struct Form {
  Op op;
  Index width = 0;  // Of the rows of a matrix, or 0 for a vector.
  int bits = 32;
  int base = 0;
  Index stride = 1;
  Index lead = 0;

  template <class Member>
  Form with(Member Form::*member, Index value) const {
    Form other = *this;
    other.*member = static_cast<Member>(value);
    return other;
  }

  template <class Shaping>
  Arrange on(const Shaping& shaping) const {
    return [form = *this, shaping](Problem& problem, Index n) {
      const Operation& stated = operation(problem.op = form.op);
      problem.pattern = make_pattern(shaping(n, problem.index.seed));
      problem.index.bits = form.bits;
      problem.index.base = form.base;
      problem.x = form.array(problem.pattern->rows());
      if (stated.reads_y)
        problem.y = stated.y_follows_x ? problem.x : form.array(problem.pattern->recipe().columns);
    };
  }

  Array array(Index rows) const {
    if (width == 0) return generated_vector(rows, stride, lead);
    return generated_array(detail::make_layout({rows, width}, {width * stride, stride}), lead);
  }
};

}  // namespace

RaggedSum::RaggedSum() {
  is_ragged = true;
  cause_of_stray_write = "it writes outside its outputs";
  cause_if_right_on_zeros =
      "some outputs are never cleared: each must be written, and one without terms is 0";
  revealing_data = {Data::uniform, Data::ill_conditioned, Data::wide_range, Data::whole_range};
}

void RaggedSum::add_y_to(Op plain) {
  without_y = plain;
  with_y.reset();
  reads_y = y_follows_x = true;
  factors = 2;
}

Index RaggedSum::outputs_of(const Case& c, Index rows) {
  return c.outputs.value_or(std::max<Index>(detail::divide_up(rows, kUsualLength), 1));
}

void RaggedSum::check(const Problem& problem) const {
  const Layout& x = problem.x.layout;
  const Pattern& pattern = *problem.pattern;
  if (parts_of(problem.type) != 1) throw LayoutError("it takes no complex numbers");
  if (x.rank > 2) throw LayoutError("x must be a vector, or a matrix whose rows are the terms");
  if (y_follows_x) detail::check_dot(x, problem.y.layout);
  if (x.shape[0] != pattern.rows()) {
    const char* other = takes_index ? "the index is for {}"
                                    : "the starts are for {}. The last one marks the end, so there "
                                      "is one more start than there are outputs";
    throw LayoutError(fmt::format("x has {} {}, and {}", x.shape[0],
                                  x.rank == 2 ? "rows" : "elements",
                                  fmt::format(fmt::runtime(other), pattern.rows())));
  }
  if (pattern.outputs() == 0 && pattern.rows() > 0) throw LayoutError("its terms have no output");
  if (pattern.outputs() > kMostElements / std::max<Index>(width_of(x), 1))
    throw LayoutError("the result has more than 2^56 elements");
  const Index largest =
      takes_starts ? std::max(pattern.rows(), pattern.recipe().columns - 1) : pattern.outputs() - 1;
  if (problem.index.bits == 32 && largest + problem.index.base > INT32_MAX)
    throw LayoutError("it is too large for 32-bit indices, and needs --index-bits 64");
}

Extent RaggedSum::extent(const Problem& problem) const {
  const Pattern& pattern = *problem.pattern;
  const Index width = width_of(problem.x.layout);
  return {pattern.outputs() * width,
          detail::divide_up(pattern.rows(), std::max<Index>(pattern.outputs(), 1)), problem.pattern,
          width};
}

TermPositions RaggedSum::term(const Problem& problem, Index output, Index k) const {
  const Index width = width_of(problem.x.layout);
  const Index position = width == 1
                             ? problem.pattern->row_of(output, k)
                             : problem.pattern->row_of(output / width, k) * width + output % width;
  return {position, position};
}

TermProducts RaggedSum::products(int /*parts*/, Complex<double> x, Complex<double> y) const {
  return {1, {{0, x.re, reads_y ? y.re : 1}}};
}

std::vector<Index> RaggedSum::starts_with_empty_ranges(Index rows, std::uint64_t seed) {
  std::vector<Index> starts = {0, 0};
  while (starts.back() < rows) {
    const auto length =
        static_cast<Index>(random_bits(seed, static_cast<Index>(starts.size())) % 4);
    starts.push_back(std::min(starts.back() + length, rows));
  }
  starts.push_back(rows);
  return starts;
}

void RaggedSum::add_checks(Battery& battery) const {
  if (parts_of(battery.type()) != 1) return;
  const std::vector<Trial> all = trials();
  const Shaping& mixed = all.back().pattern;

  // A kernel may take only one form, so each gets everything.
  const auto add_form = [&](const std::string& prefix, const Form& form) {
    const bool is_plain = prefix.empty();
    const Index many = form.width == 0 ? kManyBlocks : 2053;
    const auto structure = [&](const std::string& called, const Lengths& lengths, const Form& laid,
                               const char* cause) {
      battery.add(called, Method::structure, lengths, laid.on(mixed), cause);
    };
    battery.start_group(prefix, is_plain ? Scope::basic : Scope::shapes);
    for (const Trial& trial : all) {
      if (&trial == &all.back()) battery.start_group(prefix, Scope::basic);
      battery.add(
          trial.name, Method::structure,
          &trial == all.data() ? Lengths{0, 1, 2, 33, 257, 1025, many} : Lengths{0, 5, 517, many},
          form.on(trial.pattern), trial.cause);
    }
    battery.start_group(prefix, is_plain ? Scope::basic : Scope::shapes);
    structure("one-based", {1, 517}, form.with(&Form::base, 1),
              "an off-by-one base: with base 1, subtract 1 from every index and every start");
    structure("64-bit-indices", {517}, form.with(&Form::bits, 64),
              "64-bit indices are read as 32-bit ones");
    structure("64-bit-one-based", {517}, form.with(&Form::bits, 64).with(&Form::base, 1),
              "the base is ignored for 64-bit indices");
    structure("offset=1", {5, 517}, form.with(&Form::lead, 1), kAlignmentCause);
    structure("stride=2", {5, 517}, form.with(&Form::stride, 2), "a stride is ignored");
    battery.add("busy-stream", Method::late_inputs, {517}, form.on(mixed), kStreamCause);
    battery.add_timed({517, many}, form.on(mixed));
    battery.add_rounding(form.on(mixed));
    battery.add("repeats", Method::repeats, {517, many}, form.on(mixed), kRepeatCause);
    battery.start_group(prefix, Scope::shapes);
    battery.add_special_values("", form.on(mixed));
    if (form.width > 0) {
      for (const Index width : {1, 3, 4, 32, 33, 128, 1027}) {
        structure(fmt::format("width={}", width), {67}, form.with(&Form::width, width),
                  "some columns are lost, or the path for this width is wrong");
      }
    } else {
      battery.add("long", Method::structure, {65539, 300007}, form.on(mixed), kLongCause).budgeted =
          true;
    }
  };

  const Op plain = battery.op();
  add_form("", {plain});
  if (!with_y) return;
  add_form("y-", {*with_y});
  add_form("rows-", {plain, 8});
  add_form("rows-y-", {*with_y, 8});
}

// The pattern is the usual one, unless the case has one.
void RaggedSum::add_checks_of_shape(Battery& battery, const AskedShape& asked) const {
  const Shape& shape = asked.shape;
  if (!asked.list.empty() || parts_of(battery.type()) != 1 ||
      shape.size() > (takes_sparse_matrix ? 1 : 2))
    return;
  Case c = asked.base;
  c.type = battery.type();
  adapt(c);
  for (const Op form : std::set{battery.op(), with_y.value_or(battery.op())}) {
    c.op = form;
    asked.add_tests(battery, form == battery.op() ? "" : "-y", shape[0],
                    [c, shape](Problem& problem, Index n) {
                      Case sized = c;
                      sized.recipe = problem.recipe;
                      sized.n = n;
                      if (shape.size() == 2) sized.shapes = {{n, shape[1]}};
                      problem = problem_of(sized);
                      if (size_of(problem) != n)
                        throw UsageError("the files fix the size, so leave out --size.");
                    });
  }
}

}  // namespace dotbench::bench
