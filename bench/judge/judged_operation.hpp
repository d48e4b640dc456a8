// How an operation is judged. The defaults suit a plain sum.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "judge/edits.hpp"
#include "judge/finish.hpp"
#include "model/error_model.hpp"
#include "model/verdict.hpp"

namespace dotbench::bench {

class Battery;
struct Change;
struct Reference;
struct SpecialInput;
class Statistic;

namespace diagnosis {
struct Mistake;
struct SummationOrder;
}  // namespace diagnosis

// Calls the kernel on a problem of the same shapes, with these elements written in.
using CallKernel = std::function<Values(const Problem&, const Edits&)>;

// What a kernel returns if it has the right sum of `length` terms, and finishes it wrongly.
struct WrongFinish {
  const char* cause;
  double (*result)(double sum, double length);
};

class JudgedOperation : public Operation {
 public:
  // Its answer.
  virtual std::shared_ptr<const Finish> finish(Index length) const;
  virtual Reference reference(const Problem& problem) const;  // In reference.cpp.
  // One of several sums has no Finish, and says more of itself there.
  virtual const Statistic* as_statistic() const { return nullptr; }
  // Whether an honest kernel may give `value` where the exact result is not finite.
  virtual bool allows_instead(const Problem& problem, double value, double exact) const;

  // Inputs on which a lost term or a lost bit must show.
  int largest_integer = 15;        // Its square is exact in every type.
  std::uint8_t guard_byte = 0xff;  // Repeated around the operands, it spoils any result: here NaN.
  // Those of one pass of the structure test, and how many passes make every position count.
  virtual Recipe structure_recipe(const Problem& problem, const ErrorModel& model,
                                  Index pass) const;
  virtual Index covering_passes(const Problem& problem, const ErrorModel& model) const;
  // Some honest kernels round at every term, even on such inputs. If `failed` comes from one, this
  // is the model to repeat the test with.
  virtual std::optional<ErrorModel> coarser_model(const Problem& problem, const ErrorModel& model,
                                                  const Verdict& failed,
                                                  const CallKernel& call) const;
  // The change of a timed call, where large terms will not do.
  virtual std::optional<Change> own_change(const Problem& problem, const Reference& reference,
                                           Random& random) const;
  // What `check` tries.
  virtual void add_checks(Battery& battery) const;
  virtual std::vector<SpecialInput> special_inputs(Type type) const;

  // Its own mistakes, of which those of range are tried first, and its own honest orders.
  virtual std::vector<diagnosis::Mistake> range_mistakes() const;
  virtual std::vector<diagnosis::Mistake> mistakes() const;
  virtual std::vector<diagnosis::SummationOrder> orders() const;
  std::vector<WrongFinish> wrong_finishes;
  // The library's exact_ function that gives the same bits in any order, and whether MPI and NCCL
  // have it too.
  Op exact_twin = kDefaultOp;
  bool ranks_have_twin = true;
  const char* exact_function =
      nullptr;            // In place of those two, for one that only the library has.
  bool has_tree = false;  // `reveal` can find its order of addition.
};

const JudgedOperation& judged(Op op);

inline std::shared_ptr<const Finish> finish_of(const Problem& problem) {
  return judged(problem.op).finish(extent_of(problem).length);
}

}  // namespace dotbench::bench
