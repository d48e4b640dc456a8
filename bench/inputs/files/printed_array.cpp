// Printed arrays wrap their long rows, so their brackets and headings tell the rows, not the lines.
#include <map>

#include "inputs/files/text.hpp"
#include "inputs/files/text_lines.hpp"
#include "support/errors.hpp"

namespace dotbench::bench::files {
namespace {

constexpr const char* kSeveralArrays = "the file holds more than one array";
// Blocks of columns start with MATLAB's "Columns 8 through 12", or R's "[,8]" or "[8] 1.5".
constexpr const char* kFirstBlock = R"(\s*(Columns 1 |\[,1\]|\[1,?\] +[^[ ]))";
constexpr const char* kBlock = R"(\s*(Columns? \d.*|\[,\d.*|\[\d+\]))";
constexpr const char* kCall = R"((.*[ =:])?(array|Array|tensor|matrix|(np|tf|torch)\.\w+)\()";
constexpr const char* kBeforeBracket = R"((.*?[=:])??\s*[[{])";

std::string side_by_side(LineReader lines) {
  std::vector<std::string> rows;
  std::size_t row = 0;
  for (Line line; lines.next(line);) {
    if (!rows.empty() && match(line.text, kFirstBlock) > 0 && match(line.text, kBlock) > 0)
      fail_at(line, kSeveralArrays);
    const std::size_t heading = match(line.text, kBlock);
    if (heading > 0) row = 0;
    if (heading > 0 && match(line.text, R"(\s*\[\d)") == 0) continue;
    if (row == rows.size()) rows.emplace_back();
    rows[row++].append(line.text.substr(match(line.text, R"(\s*\[\d+,?\])"))).append(" ");
  }
  std::string table;
  for (const std::string& text : rows) table.append(text).append("\n");
  return table;
}

// In one pair of brackets, MATLAB ends a row at a semicolon or a line's end, where NumPy wraps.
bool lines_are_rows(std::string_view array, const Line& line) {
  if (holds(array.substr(1), "[{") || array.find(",\n") != kNone) return false;
  if (holds(trimmed(array, " \n;]}"), ";") || array.substr(1, 1) == "\n") return true;
  if (match(array, R"((?=.{0,39}\n\s*[^\s\]}]). *[^\s,]+[ \t,]+\S)") == 0) return false;
  fail_at(line,
          "these short lines may be the rows of a matrix, or one wrapped vector. End each row with "
          "a semicolon, or join the lines.");
}

// Each row stays on the line where it begins, if that is free.
PrintedTable rows_in_brackets(std::string_view array, bool is_named, bool by_lines) {
  if (array.find("...") != kNone)
    throw UsageError("the array was printed with '...' for some of its numbers. Save it as .npy.");
  const bool is_complex = holds(array, "j");
  std::string table;
  std::vector<Index> open;               // The brackets so far inside each open one.
  std::map<std::size_t, Index> lengths;  // The same for the closed ones, by depth.
  Index lines_owed = 0;
  const auto end_row = [&] {
    table.erase(table.find_last_not_of(" ,") + 1);
    const Index count = std::max<Index>(lines_owed, table.empty() || table.back() == '\n' ? 0 : 1);
    table.append(count, '\n');
    lines_owed -= count;
  };
  for (std::size_t at = 0; at < array.size(); ++at) {
    const char c = array[at];
    if (c == '[' || c == '{') {
      if (open.empty() && lengths.size() > 1) throw UsageError(kSeveralArrays);
      if (open.size() == 4) throw UsageError("an array may have at most 4 dimensions");
      if (!open.empty()) ++open.back();
      open.push_back(0);
      end_row();
    } else if ((c == ']' || c == '}') && !open.empty()) {
      if (lengths.emplace(open.size(), open.back()).first->second != open.back())
        throw UsageError("its lists hold different numbers of rows");
      open.pop_back();
      if (!open.empty() || !is_named) continue;
      // Only named arguments, such as dtype=float32, may follow. Numbers would be lost.
      const std::string_view rest = array.substr(at + 1);
      if (match(rest, R"((,\s*\w+=(\([^()]*\)|[^,()])*)*[^\d[{(]*$|$)") == rest.size()) break;
      throw UsageError(holds(rest, "[{(") ? kSeveralArrays : "there are numbers outside the array");
    } else if (c == '\n' || (c == ';' && by_lines)) {
      lines_owed += c == '\n' ? 1 : 0;
      table += ' ';
      if (open.empty() || by_lines) end_row();
    } else {
      // NumPy pads the parts of a complex number, as in 1. +2.j and 1.+2. j.
      const bool may_be_padded = is_complex && (c == '+' || c == '-' || c == 'j');
      const std::size_t last = may_be_padded ? table.find_last_not_of(' ') : kNone;
      if (last != kNone && holds({&table[last], 1}, ".0123456789")) table.resize(last + 1);
      table += c;
    }
  }
  if (!open.empty()) throw UsageError("the printed array has no closing bracket");
  end_row();
  PrintedTable printed{std::move(table)};
  for (std::size_t depth = 1; depth < lengths.size(); ++depth)
    printed.outer_shape.push_back(lengths[depth]);
  return printed;
}

}  // namespace

std::optional<PrintedTable> table_of_printed_array(std::string_view text) {
  Line line;
  for (LineReader lines(text), here = lines; lines.next(line); here = lines) {
    if (match(line.text, R"(\s*1(\.0+)?e[+-]\d+\s+\*\s*$)") > 0)
      fail_at(line, "the array was printed with a common factor. Save it with csvwrite.");
    const std::string_view above = text.substr(0, line.text.data() - text.data());
    if (match(line.text, kFirstBlock) > 0) return PrintedTable{side_by_side(here).insert(0, above)};
    const std::size_t call = match(line.text, kCall);
    const std::size_t end = call > 0 ? call + 1 : match(line.text, kBeforeBracket);
    if (end == 0 && (line.number > 1000 || holds_only_numbers(line.text))) break;
    if (end == 0) continue;

    std::string array(trimmed(line.text.substr(end - 1)));
    const bool opens_only = array.size() == 1;
    Index number = line.number;
    for (Line next; lines.next(next); number = next.number)
      array.append(next.number - number, '\n').append(trimmed(next.text));
    array.erase(0, array.find_first_not_of('\n'));
    if (call > 0 && !holds(array.substr(0, 1), "[{"))  // A scalar.
      array.insert(std::min(array.find_first_of(",)"), array.size()), "]").insert(0, "[");
    const char last = trimmed(array, " ,;").back();
    if (call == 0 && !opens_only && last != ']' && last != '}')
      break;  // "Range: [0, 1]" is a title.
    const bool is_named = !trimmed(line.text.substr(0, end - 1)).empty();
    PrintedTable table =
        rows_in_brackets(array, is_named, call == 0 && lines_are_rows(array, line));
    table.text.insert(0, above);
    table.commas_separate = call > 0 || (!table.outer_shape.empty() && array.find("],") != kNone);
    return table;
  }
  return std::nullopt;
}

}  // namespace dotbench::bench::files
