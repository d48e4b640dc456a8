// What `reveal --out` writes and `explain --tree` reads. docs/formats.md describes the format.
#pragma once

#include <string>

#include "judge/order/recover.hpp"

namespace dotbench::bench {

struct Revelation {
  std::string variant;
  Op op = kDefaultOp;
  Type type = Type::f32;
  Index n = 0;
  std::string device;
  std::string library;  // The versions and settings that the order may depend on.
  RecoveredOrder order;
};

// The order in words, or why none is claimed.
std::string summary_of(const RecoveredOrder& order);

// Of one kernel, or of two with how they compare.
std::string tree_file_text(const std::vector<Revelation>& kernels);

// The first kernel's proven tree, if it holds for that problem. Throws UsageError.
Revelation read_tree_for(const std::string& path, const Problem& problem);

// Whether two kernels add alike, in words. It is unknown unless both are understood.
struct OrderComparison {
  std::optional<bool> same;
  std::string text;
};
OrderComparison compare_orders(const Revelation& a, const Revelation& b);

}  // namespace dotbench::bench
