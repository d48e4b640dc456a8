// What `dotbench check` asks of a variant, and what it finds.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "engine/budget.hpp"
#include "model/problem.hpp"
#include "model/selection.hpp"
#include "model/verdict.hpp"
#include "variants/table.hpp"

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
};

struct Finding {
  Verdict verdict;
  Index length = 0;
  Index calls = 0;     // How often the kernel ran.
  CallCost cost = {};  // Of its shortest run.
  std::string cause = {};
  // What the variant takes but was not tried on, for lack of memory or time or for a known limit.
  std::string left_out = {};
  bool is_claimed = false;  // By the variant. If it was skipped all the same, that says most.
  std::vector<Index> passed_lengths = {};
  bool ignores_stream = false;
  bool waits_for_gpu = false;
  bool terms_untested = false;  // See Outcome.
};

struct CheckRow {
  const Variant* variant = nullptr;
  const Check* check = nullptr;
  Finding finding;
};

enum class Depth : std::uint8_t {
  light,  // For the sanitizer, which slows kernels a hundredfold.
  usual,
  thorough,
};

// The built-in checks, simplest first. --size, --stride and --data replace their own choices.
std::vector<Check> battery(const Selection& selection, Depth depth);

// Checks of the user's own shapes. They reduce `axis`, or else both the last dimension and them
// all. Throws UsageError.
std::vector<Check> shape_checks(const Selection& selection, const std::vector<Shape>& shapes,
                                std::optional<int> axis);

// Throws UsageError, which names the file, the case and the key.
std::vector<Check> read_case_file(const std::string& path);

}  // namespace dotbench::bench
