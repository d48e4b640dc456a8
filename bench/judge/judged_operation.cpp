#include "judge/judged_operation.hpp"

#include "judge/battery.hpp"
#include "judge/diagnosis/mistakes.hpp"

namespace dotbench::bench {

std::shared_ptr<const Finish> JudgedOperation::finish(Index /*length*/) const {
  return std::make_shared<Finish>();
}

std::optional<ErrorModel> JudgedOperation::coarser_model(const Problem&, const ErrorModel&,
                                                         const Verdict&, const CallKernel&) const {
  return std::nullopt;
}

void JudgedOperation::add_checks(Battery& battery) const { battery.add_vectors(); }
std::vector<diagnosis::Mistake> JudgedOperation::range_mistakes() const { return {}; }
std::vector<diagnosis::Mistake> JudgedOperation::mistakes() const { return {}; }
std::vector<diagnosis::SummationOrder> JudgedOperation::orders() const { return {}; }

}  // namespace dotbench::bench
