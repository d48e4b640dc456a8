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

struct AskedShape;
class Battery;
struct ChangeBasis;
class Changes;
class LargeResults;
struct LengthProbe;
struct Ones;
struct PassRequest;
struct Passes;
struct Reference;
struct SpecialInput;

namespace diagnosis {
struct Computation;
struct Diagnosis;
struct KnownResult;
struct Mistake;
struct OtherAnswer;
class PrintedInputs;
struct PrintedNumber;
class Products;
class RightAnswer;
struct SummationOrder;
}  // namespace diagnosis

// Calls the kernel on a problem of the same shapes, with these elements written in.
using CallKernel = std::function<Values(const Problem&, const Edits&)>;

// The most that an entry may differ from the exact one. Nothing if it may overflow on its way.
using Bounds = std::function<std::optional<long double>(const Reference&, Index entry)>;

// Tries the kernel on other lengths. It is called only if that can tell more.
using Probing = std::function<std::vector<LengthProbe>()>;

// What a kernel returns if it has the right sum of `length` terms, and finishes it wrongly.
struct WrongFinish {
  const char* cause;
  double (*result)(double sum, double length);
};

// Each default lies in the file of its subject, such as reference.cpp.
class JudgedOperation : public Operation {
 public:
  // Its answer, and how near a result must come to it. The problem must outlive its bounds.
  virtual std::shared_ptr<const Finish> finish(Index length) const;
  virtual Reference reference(const Problem& problem) const;
  virtual Bounds bounds(const Problem& problem, const ErrorModel& model) const;
  // Whether an honest kernel may give `value` where the exact result is not finite.
  virtual bool allows_instead(const Problem& problem, double value, double exact) const;
  virtual Verdict judge_value(const Problem& problem, const Reference& reference,
                              const ErrorModel& model, Values value) const;
  // If there is one, it judges every result, and no result comes to the host whole.
  const LargeResults* large_results = nullptr;

  // The structure test: inputs on which a lost term must show.
  int largest_integer = 15;        // Its square is exact in every type.
  std::uint8_t guard_byte = 0xff;  // Repeated around the operands, it spoils any result: here NaN.
  bool shows_few_terms = false;    // In each pass, as any 16-bit sum does.
  virtual Recipe structure_recipe(const Problem& problem, const ErrorModel& model,
                                  Index pass) const;
  virtual Passes passes(const Problem& problem, const ErrorModel& model,
                        const PassRequest& request) const;
  virtual Verdict judge_integers(const Problem& integers, const Reference& reference,
                                 const ErrorModel& model, Values value) const;
  // Where the passes would be too many: what to write among zeros, if anything, and its answer.
  virtual std::optional<Ones> ones(const Problem& problem, const ErrorModel& model) const;
  virtual Reference reference_of_ones(const Problem& problem, const Ones& ones) const;
  // Some honest kernels round at every term, even on such inputs. If `failed` comes from one, this
  // is the model to repeat the test with.
  virtual std::optional<ErrorModel> coarser_model(const Problem& problem, const ErrorModel& model,
                                                  const Verdict& failed,
                                                  const CallKernel& call) const;

  // Inputs on which a lost bit must show, and those of timed calls.
  virtual Verdict test_precision(const Problem& problem, const ErrorModel& model, int probes,
                                 const CallKernel& call) const;
  virtual std::unique_ptr<Changes> changes(const ChangeBasis& basis) const;
  bool lost_bits_look_cached = false;  // They fail only some of its changes, as a cache does.

  // What `check` tries, and what it says of a failure.
  virtual void add_checks(Battery& battery) const;
  virtual void add_checks_of_shape(Battery& battery, const AskedShape& asked) const;
  virtual std::vector<SpecialInput> special_inputs(Type type) const;
  // `guess` goes before a cause that is no more than that.
  virtual std::string cause_from_probes(const Problem& failed, const Probing& probe,
                                        const std::string& guess, bool on_gpu) const;
  std::vector<WrongFinish> wrong_finishes;
  const char* usual_cause = nullptr;           // Of a wrong value, in place of any experiment.
  const char* cause_of_stray_write = nullptr;  // If it is not a sum for each block.
  const char* cause_if_right_on_zeros =
      "the result is never cleared: it is right only when it starts at zero";

  // What `explain` says of the exact result, and of the user's.
  const char* remark_on_result = nullptr;
  bool has_condition = true;
  bool is_one_sum = true;  // Behind each entry. Many mistakes take its terms apart.
  virtual diagnosis::Diagnosis diagnose(const diagnosis::RightAnswer& answer,
                                        const std::vector<diagnosis::PrintedNumber>& claim,
                                        const std::vector<diagnosis::KnownResult>& known) const;
  virtual std::unique_ptr<const diagnosis::Products> products_behind(
      const diagnosis::Computation& computation, Index entry) const;
  // The questions that are mistaken for this one: the same, in the same order, for every entry.
  virtual std::vector<diagnosis::OtherAnswer> other_answers(const diagnosis::RightAnswer& right,
                                                            Index entry) const;
  // How far the digits that the inputs have lost can move an entry.
  virtual double reach_of_lost_digits(const diagnosis::PrintedInputs& inputs, Index entry) const;
  // Its own mistakes, of which those of range are tried first, and its own honest orders.
  virtual std::vector<diagnosis::Mistake> range_mistakes() const;
  virtual std::vector<diagnosis::Mistake> mistakes() const;
  virtual std::vector<diagnosis::SummationOrder> orders() const;
  // By default it names the library's exact_ function that gives the same bits in any order, and
  // says whether MPI and NCCL have it too.
  virtual std::string advice_on_rounding(const Problem& problem, const Values& got) const;
  Op exact_twin = kDefaultOp;
  bool ranks_have_twin = true;
  const char* exact_function = nullptr;  // In place of those two, if only the library has it.
};

const JudgedOperation& judged(Op op);

inline std::shared_ptr<const Finish> finish_of(const Problem& problem) {
  return judged(problem.op).finish(extent_of(problem).length);
}

}  // namespace dotbench::bench
