// The numbers of x and y as their files hold them, before any flag lays them out.
#pragma once

#include "inputs/files/array_file.hpp"
#include "inputs/pattern_files.hpp"

namespace dotbench::bench {

// Everything here throws UsageError.

struct Source {
  std::string name;
  std::shared_ptr<files::Contents> contents;
};

// An empty line in a column is passed over, unless the other column shows that it may be a cell.
void reject_shifted_pairs(const Source& one, const Source& other);

class OperandFiles {
 public:
  OperandFiles(const Input& input, Op op, std::optional<Type> asked);

  // Numbers that no file holds.
  Source source_of(const std::string& name, const std::vector<double>& values) const;
  void add_note(const std::string& name, const std::string& note);

  Type type = Type::f64;
  Source x;
  Source y;                             // It is x again where there is no other.
  std::optional<LoadedPattern> matrix;  // If x holds the values of a sparse one.
  std::vector<std::string> notes;

 private:
  files::Contents read(files::ArrayFile file, files::Element element);
  void read_operands(std::optional<Type> asked);
  void read_matrix_and_vector(std::optional<Type> asked);
  void share_one_file();
  void reject_column_of_totals(const Source& source) const;
  void reject_a_doubtful_zero() const;
  void reject_row_numbers(const Source& source) const;

  const Input& input_;
  Op op_;
  const Operation& operation_;
};

}  // namespace dotbench::bench
