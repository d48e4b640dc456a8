#include "check/limits.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "check/coverage.hpp"
#include "support/bisect.hpp"
#include "support/measuring.hpp"

namespace dotbench::bench {
namespace {

constexpr Index kWidestLoad = 128;
constexpr Index kLongestTile = 1 << 13;
constexpr Index kMostTerms = 1 << 26;
constexpr Index kLeastMaxLength = 256;  // A shorter limit is a fault within a block.
constexpr double kSearchSeconds = 30;

Index row_count(const Problem& problem) {
  return problem.x.layout.rank == 2 ? extent_of(problem).outputs : 1;
}

void keep_rows(Problem& problem, Index rows) {
  const int across = problem.axis == 0 ? 1 : 0;
  problem.x.layout.shape[across] = rows;
  if (operation(problem.op).reads_y) problem.y.layout.shape[across] = rows;
}

struct OutOfTime {};

class Search {
 public:
  Search(Checker& checker, const CheckRow& failure)
      : checker_(checker),
        variant_(*failure.variant),
        check_(*failure.check),
        failure_(failure.finding.verdict),
        n_(failure.finding.length),
        problem_(check_.problem(n_)),
        element_(static_cast<Index>(size_of(problem_.type))) {}

  // Each hang would cost a timeout.
  bool can_search() const {
    return check_.method == Method::structure && check_.fills_gaps && n_ > 0 && !problem_.pattern &&
           failure_.kind != Kind::timed_out && problem_.x.layout.rank <= 2 &&
           (!operation(problem_.op).reads_y || operation(problem_.op).y_follows_x);
  }

  std::string misaligned_start() {
    if (problem_.x.offset + problem_.y.offset == 0 || reach_of(problem_.x.layout).below > 0 ||
        reach_of(problem_.y.layout).below > 0) {
      return "";
    }
    for (Index bytes = 2 * element_; bytes <= kWidestLoad; bytes *= 2) {
      const auto align = [&](Problem& problem) {
        problem.x = generated_array(problem.x.layout, bytes / element_);
        if (operation(problem.op).reads_y)
          problem.y = generated_array(problem.y.layout, bytes / element_);
      };
      if (!changed(n_, align).passed() || !changed(8 * kWidestLoad, align).passed()) continue;
      return fmt::format(
          "a misaligned vector load: it needs its inputs to be aligned to {} bytes. Load the first "
          "elements singly{}",
          bytes, or_declare({{"aligned", bytes}}));
    }
    return "";
  }

  // The first row is aligned, and so are the others where the length allows it.
  std::string misaligned_rows() {
    if (row_count(problem_) < 2 || !passes_with_rows(1)) return "";
    if (failure_.status() != Status::crashed || failure_.kind == Kind::launch_failed) return "";
    for (Index step = 2; step * element_ <= kWidestLoad && n_ % step != 0; step *= 2) {
      const Index next = (n_ / step + 1) * step;
      if (!passes(next) || !passes(next + step) || !passes(next + 33 * step)) continue;
      return fmt::format(
          "a misaligned vector load: it needs each row to be aligned to {} bytes, and rows of this "
          "length are not. Load a row's first elements singly{}",
          step * element_, or_declare({{"aligned", step * element_}}));
    }
    return "";
  }

  std::string one_length() {
    const Index length = n_ < kLongestTile && !passes(n_ - 1) ? first_right_length() : 0;
    // At its declared longest, a kernel that reads one element too many may be right as well.
    if (length == 0 || !at(length + 1).failed()) return "";
    if (passes(2 * length) || passes(3 * length)) return "";
    return fmt::format("it is written for one length, {}, and ignores n. Use n{}",
                       with_commas(length),
                       or_declare({{"min_length", length}, {"max_length", length}}));
  }

  // Where the case has no cause of its own, the ones before it have passed with a few rows.
  std::string most_rows() {
    if (!check_.cause.empty() || row_count(problem_) < 4 || !passes_with_rows(3)) return "";
    const Index rows = bisect(Index{3}, row_count(problem_),
                              [&](Index count) { return !passes_with_rows(count); });
    return fmt::format("it is right for {} rows of this length, and not for {}: {}",
                       with_commas(rows - 1), with_commas(rows),
                       rows == 65536
                           ? "gridDim.y and gridDim.z stop at 65,535, so put the rows on gridDim.x"
                           : "the later rows are left out, or the path for many rows is wrong");
  }

  std::string multiple() {
    for (Index step = 2; step <= kLongestTile; step *= 2) {
      if (n_ % step == 0 || !passes(step)) continue;
      if (passes(3 * step + 1) || !passes(3 * step) || !passes(5 * step) || !passes(35 * step))
        return "";
      return fmt::format("it is right for multiples of {}: handle the other lengths{}", step,
                         or_declare({{"length_multiple", step}}));
    }
    return "";
  }

  std::string longest() {
    if (n_ <= kLeastMaxLength || !passes(n_ - 1)) return "";
    Words right;
    Words wrong = {with_commas(n_)};
    for (const Index length : {n_ + 1, n_ + 2, n_ + 3, (n_ / 64 + 1) * 64, 2 * n_ + 1})
      (passes(length) ? right : wrong).push_back(with_commas(length));
    if (right.empty()) {
      return fmt::format("it is right up to a length of {}: handle longer ones{}",
                         with_commas(n_ - 1), or_declare({{"max_length", n_ - 1}}));
    }
    return fmt::format(
        "it is wrong only at some lengths ({}), and right at others ({}): look at the path that "
        "those take, and at its tail",
        fmt::join(wrong, "; "), fmt::join(right, "; "));
  }

 private:
  std::string or_declare(const std::vector<std::pair<const char*, Index>>& options) const {
    if (!variant_.is_users()) return "";
    const bool python = variant_.file.is_python;
    Words words;
    for (const auto& [name, value] : options)
      words.push_back(python ? fmt::format("{}={}", name, value)
                             : fmt::format(".{}({})", name, value));
    return fmt::format(", or declare {}", fmt::join(words, python ? ", " : ""));
  }

  Verdict changed(Index length, const std::function<void(Problem&)>& change) {
    if (clock_.seconds() > kSearchSeconds) throw OutOfTime{};
    return checker_.attempt_changed(variant_, check_, length, change).verdict;
  }

  const Verdict& at(Index length) {
    if (seen_.count(length) == 0) seen_[length] = changed(length, [](Problem&) {});
    return seen_[length];
  }

  bool passes(Index length) { return length > 0 && at(length).passed(); }

  bool passes_with_rows(Index rows) {
    return changed(n_, [rows](Problem& problem) { keep_rows(problem, rows); }).passed();
  }

  // NaN follows the inputs.
  bool needs_more(Index length) {
    const Verdict& verdict = at(length);
    return verdict.status() == Status::crashed ||
           std::any_of(verdict.value.begin(), verdict.value.end(),
                       [](double value) { return std::isnan(value); });
  }

  // A power of two, or the first length that it does not read beyond. Zero if there is neither.
  Index first_right_length() {
    // Rows that overflow are NaN at every width, and a kernel may be compiled for each.
    const Index longest = operation(problem_.op).kernels_fix_width
                              ? kLongestTile
                              : kMostTerms / std::max<Index>(row_count(problem_), 1);
    for (Index length = 2; length <= longest; length *= 2) {
      if (passes(length)) return length;
      if (needs_more(length)) continue;
      if (needs_more(length / 2)) {
        const Index enough = bisect(length / 2, length, [&](Index n) { return !needs_more(n); });
        return passes(enough) ? enough : 0;
      }
      if (length >= kLongestTile) break;
    }
    return 0;
  }

  Checker& checker_;
  const Variant& variant_;
  const Check& check_;
  const Verdict& failure_;
  Index n_;
  Problem problem_;
  Index element_;  // In bytes.
  std::map<Index, Verdict> seen_;
  Stopwatch clock_;
};

std::string first_found(Checker& checker, const CheckRow& failure,
                        std::initializer_list<std::string (Search::*)()> steps) {
  Search search(checker, failure);
  if (!search.can_search()) return "";
  try {
    for (const auto step : steps) {
      if (std::string found = (search.*step)(); !found.empty()) return found;
    }
  } catch (const OutOfTime&) {
    return "";
  }
  return "";
}

}  // namespace

std::string limit_as_cause(Checker& checker, const CheckRow& failure) {
  return first_found(checker, failure,
                     {&Search::misaligned_start, &Search::most_rows, &Search::misaligned_rows,
                      &Search::one_length});
}

std::string limit_on_lengths(Checker& checker, const CheckRow& failure) {
  return first_found(checker, failure, {&Search::multiple, &Search::longest});
}

}  // namespace dotbench::bench
