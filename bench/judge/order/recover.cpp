#include "judge/order/recover.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "judge/reference.hpp"
#include "support/bisect.hpp"

namespace dotbench::bench {
namespace {

constexpr int kTrials = 200;
constexpr int kRepeatedInputs = 8;
constexpr int kRepeats = 8;
constexpr int kMostBits = 64;  // Of a long double, in which the replay computes.
// It swallows any count of ones even in a long double, and fits a float.
constexpr double kHuge = 0x1p100;

// The results fit no tree of additions of two numbers.
struct NoTree {};

// The most bits, up to `most`, that `keeps` says are kept. It tries the guess first.
int kept_bits(int guess, int most, const std::function<bool(int)>& keeps) {
  if (keeps(guess) && (guess == most || !keeps(guess + 1))) return guess;
  return bisect(1, most + 1, std::not_fn(keeps)) - 1;
}

// 1, and the last of that many bits.
double last_bit(int bits) { return std::ldexp(1.0, 1 - bits); }

class Recovery {
 public:
  Recovery(const Problem& problem, const BlackBox& kernel)
      : problem_(problem),
        kernel_(kernel),
        terms_(static_cast<int>(extent_of(problem).length)),
        with_y_(operation(problem.op).reads_y),
        type_bits_(format_of(problem.type).precision),
        random_(problem.recipe.seed) {
    tree_.fused.resize(terms_);
  }

  RecoveredOrder run() {
    RecoveredOrder found;
    if (varies()) return {RecoveredOrder::varies};
    kernel_.load(zeros_like(problem_));
    found.input_bits = tree_.input_bits = find_input_bits();
    tree_.input_rounding = find_input_rounding();
    if (is_correctly_rounded())
      return {RecoveredOrder::correctly_rounded, {}, found.input_bits, 0, kTrials, kTrials};
    try {
      find_shape();
    } catch (const NoTree&) {
      return found;
    }
    find_roundings();
    for (; found.trials < kTrials; ++found.trials) {
      const Problem fresh = trial(found.trials, {Data::uniform, Data::positive, Data::wide_range});
      found.same_bits += result_of(fresh) == replay(tree_, fresh) ? 1 : 0;
    }
    found.finding =
        found.same_bits == found.trials ? RecoveredOrder::proven : RecoveredOrder::replay_differs;
    if (found.finding != RecoveredOrder::proven) return found;
    found.accumulator_bits = kMostBits;
    for (const Tree::Addition& addition : tree_.additions)
      found.accumulator_bits = std::min(found.accumulator_bits, addition.bits);
    found.tree = std::move(tree_);
    return found;
  }

 private:
  Problem trial(int number, const std::vector<Data>& kinds) const {
    Problem fresh = problem_;
    fresh.recipe = {kinds[number % kinds.size()], random_bits(problem_.recipe.seed, number), 1e40};
    return fresh;
  }

  double result_of(const Problem& values) const {
    kernel_.load(values);
    return kernel_.call({});
  }

  struct PlacedFactors {
    int k;
    double x;
    double y = 1;
  };
  double result_with(std::initializer_list<PlacedFactors> terms) const {
    Edits edits;
    for (const PlacedFactors& term : terms) {
      edits.push_back({Side::x, term.k, {term.x, 0}});
      if (with_y_) edits.push_back({Side::y, term.k, {term.y, 0}});
    }
    return kernel_.call(edits);
  }

  bool varies() const {
    for (int input = 0; input < kRepeatedInputs; ++input) {
      const double first = result_of(trial(input, {Data::uniform}));
      for (int call = 1; call < kRepeats; ++call) {
        if (!identical(kernel_.call({}), first)) return true;
      }
    }
    return false;
  }

  // It starts among zeros, since very short random vectors cannot be made to cancel.
  bool is_correctly_rounded() const {
    for (int k = 0; k < 3; ++k) {
      if (result_with({{k, 1}, {(k + 1) % 3, kHuge}, {(k + 2) % 3, -kHuge}}) != 1) return false;
    }
    for (int number = 0; number < kTrials; ++number) {
      const Problem fresh =
          trial(number, {Data::whole_range, Data::ill_conditioned, Data::uniform});
      if (result_of(fresh) != compute_reference(fresh).exact[0]) return false;
    }
    return true;
  }

  int find_input_bits() const {
    return kept_bits(type_bits_, type_bits_, [&](int bits) {
      const double number = 1 + last_bit(bits);
      return result_with({{0, number}}) == number &&
             (!with_y_ || result_with({{0, 1, number}}) == number);
    });
  }

  Tree::InputRounding find_input_rounding() const {
    if (tree_.input_bits == type_bits_) return Tree::ties_to_even;
    const double step = last_bit(tree_.input_bits);
    if (result_with({{0, 1 + step / 2}}) != 1) return Tree::ties_away;
    return result_with({{0, 1 + 1.5 * step}}) == 1 + step ? Tree::toward_zero : Tree::ties_to_even;
  }

  // Among ones, a huge term and its negative swallow all that they meet before each other.
  int terms_under_meeting_of(int i, int j) const {
    const double swallowed = terms_ - result_with({{i, kHuge}, {j, -kHuge}});
    if (!(swallowed >= 2 && swallowed <= terms_) || swallowed != std::trunc(swallowed))
      throw NoTree{};
    return static_cast<int>(swallowed);
  }

  // One term against the others sorts those into the sums that it is added to, smallest first. The
  // first term is usually the deepest, which says most; a random one bounds the worst case.
  int subtree_of(const std::vector<int>& terms, bool at_random) {
    const int pivot = terms[at_random ? random_.below(static_cast<Index>(terms.size())) : 0];
    kernel_.show_progress(++placed_ / (2.0 * terms_));
    std::map<int, std::vector<int>> by_meeting;
    for (const int term : terms) {
      if (term != pivot) by_meeting[terms_under_meeting_of(pivot, term)].push_back(term);
    }
    int node = pivot;
    int size = 1;
    for (const auto& [meeting, others] : by_meeting) {
      if (meeting != (size += static_cast<int>(others.size()))) throw NoTree{};
      const bool lopsided = 4 * others.size() > 3 * terms.size();
      const int other = subtree_of(others, lopsided);
      tree_.additions.push_back({node, other, type_bits_});
      node = tree_.root();
    }
    return node;
  }

  void find_shape() {
    Problem ones = problem_;
    ones.x = stored_vector(problem_.type, std::vector<double>(terms_, 1));
    if (with_y_) ones.y = ones.x;
    kernel_.load(ones);
    std::vector<int> all(terms_);
    std::iota(all.begin(), all.end(), 0);
    subtree_of(all, false);
  }

  // Among zeros, a few terms meet in just the additions that the tree says.
  void find_roundings() {
    kernel_.load(zeros_like(problem_));
    std::vector<int> a_term(terms_);  // One that lies under each node.
    std::iota(a_term.begin(), a_term.end(), 0);
    for (const Tree::Addition& addition : tree_.additions) a_term.push_back(a_term[addition.left]);
    int guess = type_bits_;
    int widest_operand = 0;
    const double step = last_bit(tree_.input_bits);
    for (const Tree::Addition& addition : tree_.additions) {
      widest_operand = type_bits_;
      for (const auto& [node, other] : {std::pair(addition.left, a_term[addition.right]),
                                        {addition.right, a_term[addition.left]}}) {
        if (node < terms_) {
          // (1 + s)^2 - (1 + 2s) leaves s^2 only if the product is not rounded.
          tree_.fused[node] =
              with_y_ && result_with({{node, 1 + step, 1 + step}, {other, -1 - 2 * step}}) != 0;
          kernel_.show_progress(++placed_ / (2.0 * terms_));
          continue;
        }
        Tree::Addition& sum = tree_.additions[node - terms_];
        sum.bits = guess = kept_bits(guess, kMostBits, [&, other = other](int bits) {
          return result_with(
                     {{a_term[sum.left], 1}, {a_term[sum.right], last_bit(bits)}, {other, -1}}) ==
                 last_bit(bits);
        });
        widest_operand = std::max(widest_operand, sum.bits);
      }
    }
    // No later term can cancel the last addition, so bits beyond the result's do not show.
    Tree::Addition& last = tree_.additions.back();
    last.bits = kept_bits(type_bits_, type_bits_, [&](int bits) {
      return result_with({{a_term[last.left], 1}, {a_term[last.right], last_bit(bits)}}) ==
             1 + last_bit(bits);
    });
    if (last.bits == type_bits_) last.bits = widest_operand;
  }

  const Problem& problem_;
  const BlackBox& kernel_;
  const int terms_;
  const bool with_y_;
  const int type_bits_;
  Random random_;
  Tree tree_;
  int placed_ = 0;  // Each term counts twice: for the shape, and for its rounding.
};

}  // namespace

RecoveredOrder recover_order(const Problem& problem, const BlackBox& kernel) {
  return Recovery(problem, kernel).run();
}

}  // namespace dotbench::bench
