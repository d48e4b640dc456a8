// The problems that `dotbench check` tries. Each also runs between NaN-filled guards, into a dirty
// result, and twice: the engine sees to that.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "judge/special_inputs.hpp"
#include "model/problem.hpp"
#include "model/selection.hpp"
#include "model/values.hpp"

namespace dotbench::bench {

enum class Method : std::uint8_t {
  structure,    // Small integers must give the exact answer.
  late_inputs,  // Likewise, while the stream is still busy writing them.
  rounding,     // The problem's own values must keep to the variant's bound.
  timed,        // As `run` judges: structure, precision, and then timed calls on changing input.
  repeats,      // Both, many times, and with the same bits if the variant promises that.
  batches,      // The first rows alone give the same bits, if the variant promises that.
};

// A case file's answer.
struct Expected {
  Values value;
  bool binds_all = false;  // If not, it binds only the correctly rounded variants to the bit.
};

// Whom a check is for. Those beyond the basic ones would take the built-in variants too long.
enum class Scope : std::uint8_t {
  basic,
  shapes,  // Users' kernels. Built-in variants in f32, or in any type under --thorough.
  large,   // Users' kernels, on the GPU or under --thorough.
};

// One problem at any length, so that a failure can be shrunk.
struct Check {
  std::string name;
  Method method = Method::structure;
  std::vector<Index> lengths;  // Ascending.
  // Cheap, because it leaves the values to the recipe or to `store`.
  std::function<Problem(Index length)> problem;
  std::function<void(Problem&)> store = nullptr;
  // What a failure means, given that the variant passed the checks before this one.
  std::string cause = {};
  bool budgeted = false;   // A length is skipped if the one before predicts too long a time.
  bool fills_gaps = true;  // With NaN, between the elements of a view.
  std::optional<Expected> expected = std::nullopt;  // With it, there is only the one length.
  Scope scope = Scope::basic;
  std::string asked_shape = {};  // As --shape gave it.
  bool only_notes = false;       // Many honest kernels fail it, so that earns a note.
};

enum class Depth : std::uint8_t {
  light,  // For the sanitizer, which slows kernels a hundredfold.
  usual,
  thorough,
};

// The built-in checks, simplest first. --size, --stride and --data replace their own choices.
std::vector<Check> battery(const Selection& selection, Depth depth);

// The rest is for the operations, which say what their batteries hold.

using Lengths = std::vector<Index>;
using Arrange = std::function<void(Problem&, Index n)>;

inline constexpr Index kManyBlocks = 20011;  // A prime, and too long for one block.
inline constexpr const char* kAccuracyCause =
    "it is less accurate than it claims: a narrower type on the way, or a compensated sum that the "
    "compiler has fused or reordered";
inline constexpr const char* kAlignmentCause =
    "it assumes that x and y are aligned, as a wide load needs them to be";
inline constexpr const char* kBatchCause =
    "it splits a row among more threads or blocks when there are few rows";
inline constexpr const char* kLongCause =
    "the grid or the scratch does not cover a long vector, or blocks race with each other";
inline constexpr const char* kRepeatCause =
    "a race, state left from an earlier call, or atomics in a kernel that claims to repeat";
inline constexpr const char* kStreamCause =
    "some of its work is on another stream than the one that it was given, and ran before the "
    "inputs were ready";

Arrange vectors(Index incx = 1, Index incy = 1, Index x_lead = 0, Index y_lead = 0);
// Dense rows, with a result for each.
Arrange rows_of(Index rows, bool shared_y = false);
// y, if there is one, lies as x does.
void along(Axes axes, const Array& x, Problem& problem);
// With `padding` unused elements after each row, or after each column.
Array matrix(Index rows, Index columns, bool by_rows, Index padding = 0);

// The checks of one operation and type.
class Battery {
 public:
  Battery(const Selection& selection, Depth depth, Op op, Type type, std::vector<Check>& checks)
      : selection_(selection), depth_(depth), op_(op), type_(type), checks_(checks) {}

  bool is_foremost = false;       // It gets more lengths, strides and offsets.
  Index longest = kMostElements;  // Longer lengths are cut to this, unless --size gives them.
  Op op() const { return op_; }
  Type type() const { return type_; }
  // The checks that follow have this before their names, and are for those variants.
  void start_group(std::string prefix, Scope scope) {
    prefix_ = std::move(prefix);
    scope_ = scope;
  }

  // All that suits an operation on vectors or views, starting with add_lengths_and_steps.
  void add_vectors();
  void add_lengths_and_steps(const std::string& cause);
  Check& add(const std::string& name, Method method, Lengths lengths, const Arrange& shape,
             const std::string& cause);
  void add_timed(const Lengths& lengths, const Arrange& shape);
  void add_rounding(const Arrange& shape);
  void add_special_values(const std::string& prefix, const Arrange& shape);
  // What a vector gets, for a kernel that takes only rows.
  void add_row_edges(const std::string& prefix, bool shared_y);
  void add_batch_sizes(const std::string& name, bool shared_y);

 private:
  bool main_case() const;
  void add_more(Scope scope, const std::string& name, Method method, const Lengths& lengths,
                const Arrange& shape, const std::string& cause = "", bool fills_gaps = true);
  Lengths edge_lengths() const;
  Lengths aligned_leads() const;
  void add_offsets();
  void add_strides();
  void add_far_rows(const std::string& prefix, Index count, bool shared_y);
  void add_views();
  void add_axes();
  void add_long_vectors();

  const Selection& selection_;
  Depth depth_;
  Op op_;
  Type type_;
  std::vector<Check>& checks_;
  std::string prefix_;
  Scope scope_ = Scope::basic;
};

}  // namespace dotbench::bench
