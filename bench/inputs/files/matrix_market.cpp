#include "inputs/files/matrix_market.hpp"

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <stdexcept>

namespace dotbench::bench::files {
namespace {

// Both triangles can then be counted in an int.
constexpr int kMostEntries = 1'000'000'000;
constexpr int kLongestLine = 65'535;

// A file's text must not act on a terminal.
std::string in_quotes(const std::string& word) {
  std::string shown = word.substr(0, 60);
  std::replace_if(
      shown.begin(), shown.end(), [](unsigned char c) { return std::isprint(c) == 0; }, '?');
  return "'" + shown + "'";
}

}  // namespace

MatrixMarketFile::MatrixMarketFile(const std::string& path)
    : path_(path), file_(path, std::ios::binary), buffer_(kLongestLine + 1) {
  if (!file_) fail(0, std::strerror(errno));
  read_banner();
  if (!next_words()) fail(0, "the file ends before the line with the sizes");
  expect(3, "rows, columns and entries");
  rows = integer(0, "the number of rows", 1, kMostEntries);
  columns = integer(1, "the number of columns", 1, kMostEntries);
  announced = integer(2, "the number of entries", 0, kMostEntries);
  if (rows != columns && symmetry != "general")
    fail(line_, "the matrix is not square, so it cannot be " + symmetry);
}

void MatrixMarketFile::fail(std::int64_t line, const std::string& cause) const {
  throw std::runtime_error(path_ + (line > 0 ? ":" + std::to_string(line) : "") + ": " + cause);
}

// Splits the next line that is not blank into words, in lower case.
bool MatrixMarketFile::next_line() {
  for (words_.clear(); words_.empty();) {
    file_.getline(buffer_.data(), kLongestLine + 1);
    if (file_.bad()) fail(0, std::strerror(errno));
    if (file_.gcount() == 0) return false;
    std::string_view text(buffer_.data(), file_.gcount() - (file_.good() ? 1 : 0));
    if (++line_ == 1) {
      refuse_other_formats(text);
      if (text.substr(0, 3) == "\xef\xbb\xbf") text.remove_prefix(3);
    }
    if (file_.fail()) fail(line_, "the line has more than 65,535 characters");
    bool in_word = false;
    for (const unsigned char c : text) {
      if (!in_word && std::isspace(c) == 0) words_.emplace_back();
      in_word = std::isspace(c) == 0;
      if (in_word) words_.back() += static_cast<char>(std::tolower(c));
    }
  }
  return true;
}

// The same, past comments.
bool MatrixMarketFile::next_words() {
  while (next_line()) {
    if (words_[0][0] != '%') return true;
  }
  return false;
}

void MatrixMarketFile::refuse_other_formats(std::string_view first_line) const {
  const auto starts = [&](std::string_view mark) { return first_line.rfind(mark, 0) == 0; };
  if (starts("\x1f\x8b")) fail(0, "the file is compressed. Unpack it with gunzip or tar first.");
  if (starts("\xff\xfe") || starts("\xfe\xff")) fail(0, "the file is UTF-16. Save it as UTF-8.");
  if (first_line.find('\0') != std::string_view::npos) {
    fail(0, "the file is not text. If it is compressed or an archive, unpack it first.");
  }
  if (first_line.find('\r') < first_line.find_last_not_of(" \t\r") + 1) {
    fail(0, "the lines end in a lone carriage return. Save the file with LF or CRLF.");
  }
}

void MatrixMarketFile::read_banner() {
  if (!next_line()) fail(0, "the file is empty");
  if (words_.size() != 5 || (words_[0] != "%%matrixmarket" && words_[0] != "%matrixmarket")) {
    fail(line_, in_quotes(buffer_.data()) +
                    " is not a header such as '%%MatrixMarket matrix coordinate real symmetric'");
  }
  const auto require = [&](int word, std::initializer_list<std::string_view> known,
                           const char* wanted) {
    if (std::find(known.begin(), known.end(), words_[word]) != known.end()) return;
    fail(line_, "the header says " + in_quotes(words_[word]) + ", and must say " + wanted);
  };
  require(1, {"matrix"}, "'matrix'");
  require(2, {"coordinate"}, "'coordinate'. Save the matrix as a sparse one.");
  require(3, {"real", "double", "integer", "unsigned-integer", "pattern"},
          "'real', 'integer' or 'pattern'");
  require(4, {"general", "symmetric", "skew-symmetric", "hermitian"},
          "'general', 'symmetric' or 'skew-symmetric'");
  field = words_[3];
  symmetry = words_[4];
}

void MatrixMarketFile::expect(std::size_t numbers, const std::string& what) const {
  if (words_.size() == numbers) return;
  fail(line_, std::string("expected ") + (numbers == 2 ? "two" : "three") +
                  " numbers with spaces between them: " + what);
}

// Fortran writes a D for the exponent.
double MatrixMarketFile::number(int word) const {
  std::string text = words_[word];
  const bool decimal = text.find_first_not_of("0123456789+-.ed") == std::string::npos;
  std::replace(text.begin(), text.end(), 'd', 'e');
  char* end = nullptr;
  const double value = std::strtod(text.c_str(), &end);
  if (!decimal || *end != '\0' || !std::isfinite(value)) {
    fail(line_, in_quotes(words_[word]) + " is not a finite number such as -1.5e3");
  }
  return value;
}

int MatrixMarketFile::integer(int word, const char* what, int least, int most) const {
  const double value = number(word);
  if (value < least || value > most || value != std::floor(value)) {
    fail(line_, what + (" is " + in_quotes(words_[word])) + ", and must be a whole number from " +
                    std::to_string(least) + " to " + std::to_string(most));
  }
  return static_cast<int>(value);
}

std::vector<MatrixMarketFile::Entry> MatrixMarketFile::read_entries() {
  const bool has_values = field != "pattern";
  const bool one_triangle = symmetry != "general";
  const bool is_skew = symmetry == "skew-symmetric";
  const std::string wanted = has_values ? "row, column and value" : "row and column";
  const std::string all = " the " + std::to_string(announced) + " entries that it announces";
  std::vector<Entry> entries;
  for (int k = 0; k < announced; ++k) {
    if (!next_words()) fail(0, "the file ends after " + std::to_string(k) + " of" + all);
    expect(has_values ? 3 : 2, wanted);
    const Entry entry{integer(0, "the row", 1, rows) - 1, integer(1, "the column", 1, columns) - 1,
                      has_values ? number(2) : 1, line_};
    entries.push_back(entry);
    if (one_triangle && entry.row != entry.column) {
      entries.push_back(
          {entry.column, entry.row, is_skew ? -entry.value : entry.value, line_, true});
    } else if (is_skew && entry.value != 0) {
      fail(line_, "a skew-symmetric matrix has only zeros on its diagonal");
    }
  }
  if (next_words()) fail(line_, "the file has more than" + all);

  std::stable_sort(entries.begin(), entries.end());
  // Mirroring a file that has both triangles would double them.
  for (std::size_t k = 1; k < entries.size(); ++k) {
    const Entry& earlier = entries[k - 1];
    if (earlier < entries[k] || earlier.is_mirrored == entries[k].is_mirrored) continue;
    fail(entries[k].line, "entry " + entries[k].place() + " was already given on line " +
                              std::to_string(earlier.line) + ". A " + symmetry +
                              " file holds one triangle.");
  }
  return entries;
}

}  // namespace dotbench::bench::files
