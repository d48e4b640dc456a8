#include "model/operation.hpp"

#include <algorithm>

#include "model/case.hpp"
#include "support/text.hpp"

namespace dotbench::bench {

Shape Operation::usual_shape(const Case& c, Side /*side*/) const { return {c.n}; }

Extent Operation::extent(const Problem& problem) const {
  return problem.axis ? problem.axis.extent_in(problem.x.layout)
                      : Extent{1, problem.x.layout.size()};
}

TermPositions Operation::term(const Problem& problem, Index output, Index k) const {
  const Index position = problem.axis ? problem.axis.position_in(problem.x.layout, output, k) : k;
  return {position, position};
}

bool Operation::can_cancel() const {
  return std::count(revealing_data.begin(), revealing_data.end(), Data::ill_conditioned) > 0;
}

std::vector<Op> all_ops() {
  std::vector<Op> ops;
  for (int i = 0; i < kOpCount; ++i) {
    if (const auto op = static_cast<Op>(i); named(op) == op) ops.push_back(op);
  }
  return ops;
}

std::vector<Op> ops_with(const Property& property) {
  std::vector<Op> ops;
  for (const Op op : all_ops()) {
    if (property(operation(op))) ops.push_back(op);
  }
  return ops;
}

std::string listed(const std::vector<Op>& ops, const char* conjunction) {
  Words names;
  for (const Op op : ops) names.emplace_back(operation(op).name);
  return listed(names, conjunction);
}

}  // namespace dotbench::bench
