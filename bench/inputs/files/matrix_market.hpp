// A MatrixMarket coordinate file. It needs only the standard library, as examples/cg uses it too.
#pragma once

#include <cstdint>
#include <fstream>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

namespace dotbench::bench::files {

// Every error is a std::runtime_error that names the file, the line and the cause.
class MatrixMarketFile {
 public:
  struct Entry {
    int row;  // Both from 0.
    int column;
    double value;
    std::int64_t line;
    bool is_mirrored = false;  // The file holds the one across the diagonal.

    bool operator<(const Entry& other) const {
      return std::tie(row, column) < std::tie(other.row, other.column);
    }
    std::string place() const {
      return "(" + std::to_string(row + 1) + ", " + std::to_string(column + 1) + ")";
    }
  };

  // Reads as far as the sizes.
  explicit MatrixMarketFile(const std::string& path);

  std::string field;     // real, integer, pattern and the like.
  std::string symmetry;  // general, symmetric, skew-symmetric or hermitian.
  int rows = 0;
  int columns = 0;
  int announced = 0;  // The entries in the file.

  // Of both triangles, by row and then by column. Repeated ones stay apart, in the file's order.
  // Those of a pattern are 1.
  std::vector<Entry> read_entries();

  std::int64_t line() const { return line_; }  // The last that was read.
  [[noreturn]] void fail(std::int64_t line, const std::string& cause) const;  // 0 for no line.

 private:
  bool next_line();
  bool next_words();
  void refuse_other_formats(std::string_view first_line) const;
  void read_banner();
  void expect(std::size_t numbers, const std::string& what) const;
  double number(int word) const;
  int integer(int word, const char* what, int least, int most) const;

  std::string path_;
  std::ifstream file_;
  std::vector<char> buffer_;
  std::vector<std::string> words_;
  std::int64_t line_ = 0;
};

}  // namespace dotbench::bench::files
