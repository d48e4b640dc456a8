#include "check/coverage.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "model/names.hpp"

namespace dotbench::bench {
namespace {

constexpr const char* kStrides = "strides";
constexpr const char* kNegativeStrides = "negative strides";
constexpr const char* kFarOffsets = "offsets past 2^31";
constexpr const char* kMisaligned = "misaligned starts";
constexpr const char* kSpecialValues = "special values";
constexpr const char* kSameBits = "the same bits on every run";
constexpr const char* kAnyBatch = "the same bits in any batch";
constexpr const char* kBaseOne = "indices from 1";

// In the order of the sentences.
enum class Form : std::uint8_t { vectors, rows, ragged, ragged_rows };

using Features = std::set<std::string>;

std::string described(Type type) { return name_of(type); }
std::string described(Op op) { return name_of(op) + (operation(op).without_y ? " with a y" : ""); }

template <class Set>
std::string names_in(const Set& set) {
  Words names;
  for (const auto each : set) names.push_back(described(each));
  return listed(names);
}

std::string range_of(const std::set<Index>& counts) {
  const std::string most = with_commas(*counts.rbegin());
  return counts.size() == 1 ? most : with_commas(*counts.begin()) + " to " + most;
}

bool has_rows(const Problem& problem) {
  return operation(problem.op).takes_batch ||
         ((problem.axis || problem.pattern) && problem.x.layout.rank > 1);
}

Form form_of(const Problem& problem) {
  if (problem.pattern) return has_rows(problem) ? Form::ragged_rows : Form::ragged;
  return has_rows(problem) ? Form::rows : Form::vectors;
}

Features features_of(const Check& check, const Problem& problem) {
  Features features;
  for (const Side side : {Side::x, second_side(problem)}) {
    const Array& array = array_of(problem, side);
    const Layout& layout = array.layout;
    const bool backwards = reach_of(layout).below > 0;
    if (array.capacity - array.offset > layout.size()) features.insert(kStrides);
    if (backwards) features.insert(kNegativeStrides);
    if (!backwards && array.offset * size_of(problem.type) % 16 != 0) features.insert(kMisaligned);
    if (array.capacity > INT32_MAX) features.insert(kFarOffsets);
  }
  if (problem.pattern && problem.index.base == 1) features.insert(kBaseOne);
  if (check.store && !check.expected) features.insert(kSpecialValues);
  if (check.method == Method::repeats) features.insert(kSameBits);
  if (check.method == Method::batches) features.insert(kAnyBatch);
  return features;
}

// Of vectors, or of rows.
struct Covered {
  std::map<Op, std::set<Type>> types;
  std::set<Index> rows;
  std::set<Index> lengths;
  std::map<std::pair<Op, Type>, Index> longest;
  Index most_terms = 0;

  void add(const Problem& problem) {
    Extent extent = extent_of(problem);
    if (problem.pattern) extent = {problem.pattern->outputs(), problem.pattern->rows()};
    types[problem.op].insert(problem.type);
    rows.insert(extent.outputs);
    lengths.insert(extent.length);
    Index& length = longest[{problem.op, problem.type}];
    length = std::max(length, extent.length);
    most_terms = std::max(most_terms, extent.terms());
  }

  std::string operations() const {
    std::map<std::set<Type>, std::set<Op>> alike;
    for (const auto& [op, of_op] : types) alike[of_op].insert(op);
    Words groups;
    for (const auto& [of_ops, ops] : alike)
      groups.push_back(names_in(ops) + " in " + names_in(of_ops));
    return fmt::format("{}", fmt::join(groups, "; "));
  }

  std::string sizes(Form form) const {
    if (form >= Form::ragged) {
      return fmt::format("{} {}, into {} outputs", range_of(lengths),
                         form == Form::ragged ? "terms" : "whole rows", range_of(rows));
    }
    const std::string elements =
        range_of(lengths) + " elements" +
        (lengths.size() > 2 ? fmt::format(" ({} lengths)", lengths.size()) : "");
    return form == Form::rows ? range_of(rows) + " rows, of " + elements : elements;
  }

  void add_limits(bool of_rows, Words& untried) const {
    if (of_rows) untried.push_back("matrices of over " + with_commas(most_terms) + " elements");
    Index reached_by_all = *lengths.rbegin();
    for (const auto& [kind, length] : longest) reached_by_all = std::min(reached_by_all, length);
    if (reached_by_all == *lengths.rbegin()) return;
    untried.push_back(fmt::format("{} of over {} elements in some of these types or operations",
                                  of_rows ? "rows" : "vectors", with_commas(reached_by_all)));
  }
};

class Coverage {
 public:
  Coverage(const Variant& variant, const std::vector<const CheckRow*>& rows) : rows_(rows) {
    for (const CheckRow* row : rows) {
      for (const Index length : row->finding.passed_lengths) {
        const Problem problem = row->check->problem(length);
        // Large batches are only compared with themselves.
        if (row->check->method != Method::batches) by_form_[form_of(problem)].add(problem);
        tried_.merge(features_of(*row->check, problem));
      }
    }
    for (const CheckRow* row : rows) {
      if (row->check->problem && row->finding.verdict.kind == Kind::refused) add_refusal(*row);
    }
    if (!variant.repeatable) tried_.erase(kSameBits);
    if (!variant.repeatable) unclaimed_.insert(kSameBits);
  }

  Words sentences() const {
    Words sentences;
    Words untried;
    Words unclaimed;
    Words tried;
    for (const auto& [form, covered] : by_form_) {
      sentences.push_back("passed: " + covered.operations() + ": " + covered.sizes(form));
      if (form < Form::ragged) covered.add_limits(form == Form::rows, untried);
    }
    for (const char* feature : {kMisaligned, kStrides, kNegativeStrides, kFarOffsets, kBaseOne,
                                kSpecialValues, kSameBits, kAnyBatch}) {
      const bool needs_strides = feature == kNegativeStrides || feature == kFarOffsets;
      if (tried_.count(feature) > 0) {
        tried.emplace_back(feature);
      } else if ((feature != kAnyBatch || by_form_.count(Form::rows) > 0) &&
                 (feature != kBaseOne || by_form_.lower_bound(Form::ragged) != by_form_.end()) &&
                 (!needs_strides || tried_.count(kStrides) > 0)) {
        (unclaimed_.count(feature) > 0 ? unclaimed : untried).emplace_back(feature);
      }
    }
    if (!tried.empty()) sentences.push_back("passed: " + listed(tried));
    if (any(&Finding::terms_untested))
      untried.emplace_back("each single term of long sums, as its rounding can hide one");
    if (!unclaimed.empty())
      sentences.push_back("not tried: " + listed(unclaimed) + ", which it does not claim");
    untried.emplace_back("other operations, types and sizes (--shape tries yours)");
    sentences.push_back(fmt::format("not tried: {}", fmt::join(untried, "; ")));
    for (const auto& [shape, reason] : refused_shapes_)
      sentences.push_back(fmt::format("not tried: --shape {}: {}", shape, reason));
    std::set<std::string> notes;
    for (const CheckRow* row : rows_) {
      if (row->finding.is_noted && notes.insert(row->check->cause).second)
        sentences.push_back("note: " + row->check->cause);
    }
    if (any(&Finding::ignores_stream))
      sentences.emplace_back(
          "note: it ignores the stream that it is given, and uses the default stream");
    if (any(&Finding::waits_for_gpu))
      sentences.emplace_back("note: it waits for the GPU itself, so its time includes that wait");
    return sentences;
  }

 private:
  bool any(bool Finding::*flag) const {
    return std::any_of(rows_.begin(), rows_.end(),
                       [&](const CheckRow* row) { return row->finding.*flag; });
  }

  // It tells of a claim only if the variant has passed this operation and type in this form.
  void add_refusal(const CheckRow& row) {
    const Check& check = *row.check;
    const Problem problem = check.problem(check.lengths.back());
    const auto covered = by_form_.find(form_of(problem));
    if (covered == by_form_.end() || covered->second.longest.count({problem.op, problem.type}) == 0)
      return;
    const bool is_view = problem.x.layout.rank != (has_rows(problem) ? 2 : 1);
    if (!row.finding.is_claimed && !is_view) unclaimed_.merge(features_of(check, problem));
    const auto passed_it = [&](const CheckRow* other) {
      return other->check->asked_shape == check.asked_shape && other->finding.verdict.passed();
    };
    if (!check.asked_shape.empty() && std::none_of(rows_.begin(), rows_.end(), passed_it))
      refused_shapes_.emplace(check.asked_shape, row.finding.verdict.reason());
  }

  const std::vector<const CheckRow*>& rows_;
  std::map<Form, Covered> by_form_;
  Features tried_;
  Features unclaimed_;
  std::map<std::string, std::string> refused_shapes_;
};

}  // namespace

Words describe_coverage(const Variant& variant, const std::vector<const CheckRow*>& rows) {
  return Coverage(variant, rows).sentences();
}

std::string with_commas(Index count) {
  std::string digits = std::to_string(count);
  for (auto at = static_cast<int>(digits.size()) - 3; at > 0; at -= 3) digits.insert(at, ",");
  return digits;
}

}  // namespace dotbench::bench
