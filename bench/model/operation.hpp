// What an operation takes, and what its terms are. Each has its own file in operations/, and
// judge/judged_operation.hpp has the rest of what that file states.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "dotbench/core/view.hpp"
#include "model/extent.hpp"
#include "model/recipe.hpp"
#include "model/types.hpp"

namespace dotbench::bench {

struct Case;
struct Problem;

using detail::Layout;

enum class Op : std::uint8_t {
  dot,
  dotc,
  gather,
  batched,
  iamax,
  iamin,
  gemm,
  sum,
  asum,
  nrm2,
  mean,
  scatter,
  scatter_with_y,
  segments,
  segments_with_y,
  spmv,
  var,
  cosine,
  sqdist,
  softmax,
  rms_norm
};
inline constexpr int kOpCount = static_cast<int>(Op::rms_norm) + 1;
inline constexpr Op kDefaultOp = Op::dot;
inline constexpr double kUsualEps = 1e-6;

enum class Side : std::uint8_t { x, y };

// Logical positions in x and y.
struct TermPositions {
  Index x = 0;
  Index y = 0;
};

// The real products a * b that one term adds to the parts of its output.
struct TermProducts {
  struct Item {
    int part;
    double a;
    double b;
  };
  int count;
  Item items[4];

  const Item* begin() const { return items; }
  const Item* end() const { return items + count; }
};

class Operation {
 public:
  virtual ~Operation() = default;

  const char* name = "";

  // Its operands and flags.
  bool reads_y = false;
  bool y_follows_x = false;   // They have one shape, and a term reads both at the same position.
  bool y_is_weights = false;  // One for each column of x, unless a second shape says otherwise.
  // Where y is optional there are two forms of one name, and each knows the other.
  std::optional<Op> with_y;
  std::optional<Op> without_y;
  bool takes_index = false;   // With one entry for each element of x, or each row.
  bool takes_starts = false;  // One for each output, and their end.
  bool takes_sparse_matrix = false;
  bool is_ragged = false;       // Its problems have a Pattern.
  bool accepts_axis = false;    // A problem may reduce only some dimensions.
  bool takes_axis = false;      // And so may a variant's call.
  std::optional<Op> on_rows;    // Otherwise, the operation that does so for each row of a matrix.
  bool only_last_axis = false;  // It always works along that, which --axis may name.
  bool takes_ddof = false;
  bool takes_matrices = false;
  bool takes_batch = false;  // It has a result for each row.
  bool gives_rows = false;   // Each of those is a whole row. See judge/rows/.
  bool takes_eps = false;
  bool takes_empty = true;         // A result may have no terms.
  Type usual_type = Type::f64;     // Of a text, which states none.
  bool kernels_fix_width = false;  // Most are compiled anew for each length of a row.
  const char* floor = "read";      // What the time of its kernels is held against.
  bool pytorch_is_peer = false;    // No built-in variant computes it.
  // What `check` tries its rounding on, if it adds. Only listed data that cancels is made.
  std::vector<Data> revealing_data = {Data::uniform};
  // Throws LayoutError.
  virtual void check(const Problem& problem) const = 0;
  // Of a generated operand, where no flag gives one.
  virtual std::vector<Index> usual_shape(const Case& c, Side side) const;
  // Of a ragged one, where no file gives it.
  virtual PatternRecipe usual_pattern(const Case& /*c*/, Index /*rows*/) const { return {}; }
  // What --size gives.
  virtual Index size(const Problem& problem) const { return extent(problem).length; }
  // Fits a case of two plain vectors to this operation, or says that it has no like.
  virtual bool adapt(Case& /*c*/) const { return true; }
  // Gives a vector that meets a matrix its second dimension.
  virtual void widen_vector(Layout& /*x*/, Layout& /*y*/) const {}

  // Which terms go to which output. By default the axes decide, or all are one output's.
  virtual Extent extent(const Problem& problem) const;
  virtual TermPositions term(const Problem& problem, Index output, Index k) const;
  // If the outputs form a matrix. Each term's element of x is then shared along a row of it.
  virtual std::optional<Index> result_columns(const Problem& /*problem*/) const { return {}; }

  // Its terms, from elements of that many parts. Without y, `y` is x again.
  virtual TermProducts products(int parts, Complex<double> x, Complex<double> y) const = 0;
  int factors = 1;  // How many of a product's two factors are elements.
  bool has_signed_terms = true;
  bool has_tree = false;     // `reveal` can find its order of addition.
  bool gives_index = false;  // The result is a position, from 1, and no sum.

  // For elements of that many parts: the numbers of an output, and a term's products in each.
  int result_parts(int parts) const { return has_signed_terms ? parts : 1; }
  int products_per_term(int parts) const { return has_signed_terms && factors == 1 ? 1 : parts; }
  bool can_cancel() const;
  // The index chooses among the elements of y.
  bool y_is_a_table() const { return reads_y && takes_index && !y_follows_x; }
  bool has_indices() const { return takes_index || takes_starts; }
  bool has_free_outputs() const { return is_ragged && !takes_sparse_matrix; }
};

const Operation& operation(Op op);

// The form that stands for its name.
inline Op named(Op op) { return operation(op).without_y.value_or(op); }

// In the order of Op, one for each name: all, or those that have the property.
std::vector<Op> all_ops();
using Property = std::function<bool(const Operation&)>;
std::vector<Op> ops_with(const Property& property);

// "a, b and c"
std::string listed(const std::vector<Op>& ops, const char* conjunction = "and");

}  // namespace dotbench::bench
