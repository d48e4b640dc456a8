#include "inputs/files/text_dialect.hpp"

#include <algorithm>

#include "inputs/files/number_text.hpp"

namespace dotbench::bench::files {
namespace {

constexpr auto kNone = std::string_view::npos;

std::size_t leading_digits(std::string_view text) {
  return std::find_if_not(text.begin(), text.end(), is_digit) - text.begin();
}

std::string_view without_sign(std::string_view text) {
  return text.substr(!text.empty() && (text[0] == '-' || text[0] == '+') ? 1 : 0);
}

// Such as 1,234 or 12,345,678.9.
bool may_group_thousands(std::string_view word) {
  word = without_sign(word);
  const std::size_t lead = leading_digits(word);
  if (lead < 1 || lead > 3 || word[0] == '0') return false;
  word.remove_prefix(lead);
  while (!word.empty() && word[0] == ',' && leading_digits(word.substr(1)) == 3) {
    word.remove_prefix(4);
  }
  return word.empty() || (word[0] == '.' && leading_digits(word.substr(1)) == word.size() - 1);
}

// Whether the comma at `comma` stands between a whole number and digits, as a decimal comma does.
bool may_be_decimal(std::string_view word, std::size_t comma) {
  const std::string_view whole = without_sign(word.substr(0, comma));
  const std::string_view fraction = word.substr(comma + 1);
  return leading_digits(whole) == whole.size() && leading_digits(fraction) > 0 &&
         fraction.find_first_of(",.") == kNone;
}

// Nobody writes a pair of whole numbers as 1,05 or -0,5 or 1,25E-03.
bool must_be_decimal(std::string_view word, std::size_t comma) {
  const std::string_view whole = without_sign(word.substr(0, comma));
  const std::string_view fraction = word.substr(comma + 1);
  const std::size_t digits = leading_digits(fraction);
  const bool zero_padded = whole.size() > 1 && whole[0] == '0';
  return word.substr(0, comma) == "-0" ||
         (digits > 1 && !zero_padded && (fraction[0] == '0' || digits < fraction.size()));
}

// What the commas of a file show. A word is what stands between blanks.
struct Commas {
  std::optional<Line> first_line;
  std::string_view first_word;
  Index lines = 0;
  bool separating = false;  // One of them cannot be a decimal comma.
  bool tight = false;       // One of them can.
  bool surely_decimal = false;
  bool all_quoted = true;
  bool all_before_blanks_or_tight = true;
  bool all_may_group = true;
  bool several_words = false;  // On one line.

  void see_word(std::string_view word, const Line& line) {
    const std::size_t comma = word.find(',');
    if (comma == kNone || word[0] == '(') return;
    const bool quoted = skip_enclosed(word, 0) == word.size() && word.size() > 2;
    if (!first_line) {
      first_line = line;
      first_word = word;
    }
    all_quoted = all_quoted && quoted;
    std::string_view bare = quoted ? word.substr(1, word.size() - 2) : word;
    all_may_group = all_may_group && may_group_thousands(bare);
    if (bare.back() == ',') {
      separating = true;
      bare.remove_suffix(1);
    }
    const std::size_t inner = bare.find(',');
    if (inner == kNone) return;
    if (may_be_decimal(bare, inner)) {
      tight = true;
      surely_decimal = surely_decimal || must_be_decimal(bare, inner);
    } else {
      separating = true;
      all_before_blanks_or_tight = false;
    }
  }

  bool surely_separate() const { return !all_before_blanks_or_tight && !all_may_group; }
};

Commas survey_commas(LineReader data) {
  Commas commas;
  for (Line line; !commas.surely_separate() && data.next(line); ++commas.lines) {
    const std::string_view text = line.text;
    int words = 0;
    for (std::size_t at = 0; at < text.size(); ++at) {
      const std::size_t start = at;
      while (at < text.size() && !is_blank(text[at])) {
        at = std::max(at + 1, skip_enclosed(text, at));
      }
      if (at == start) continue;
      commas.see_word(text.substr(start, at - start), line);
      words = std::min(words + 1, 2);
    }
    commas.several_words = commas.several_words || words > 1;
  }
  return commas;
}

bool any_line_holds(LineReader data, char c) {
  if (data.rest().find(c) == kNone) return false;
  for (Line line; data.next(line);) {
    if (line.text.find(c) != kNone) return true;
  }
  return false;
}

// "Length, m" is the name of one column.
bool names_several_columns(const std::optional<Line>& header) {
  if (!header) return false;
  std::vector<std::string_view> names;
  split_fields(header->text, ',', names);
  const bool letters = names.size() == 2 && names[0].size() == 1 && names[1].size() == 1;
  return letters || (names.size() > 1 && header->text.find(", ") == kNone);
}

[[noreturn]] void fail_as_ambiguous(const Commas& commas) {
  const std::string word = excerpt(commas.first_word);
  if (commas.all_may_group) {
    fail_at(*commas.first_line,
            word +
                " is ambiguous: its comma may group thousands. If it does, save the file without "
                "grouping. Pass --decimal comma if it is a decimal comma, or --decimal point if it "
                "separates columns.");
  }
  fail_at(*commas.first_line,
          word +
              " is ambiguous: one number with a decimal comma, or two columns. Pass --decimal "
              "comma for the first, or --decimal point for the second.");
}

bool has_bare_comma(const Line& line) {
  std::vector<std::string_view> fields;
  split_fields(line.text, ',', fields);
  return fields.size() > 1;
}

bool has_tab_between_digits(const Line& line) {
  const std::size_t tab = line.text.find('\t');
  return tab != kNone && is_digit(line.text[tab - 1]) && is_digit(line.text[tab + 1]);
}

// For a file whose commas separate fields. A quoted field may still hold a decimal comma.
Dialect comma_separated(LineReader data, const ReadOptions& options) {
  if (options.decimal == DecimalMark::point || data.rest().find('"') == kNone) return {',', '.'};
  Commas quoted;
  std::vector<std::string_view> fields;
  for (Line line; data.next(line);) {
    split_fields(line.text, ',', fields);
    for (const std::string_view field : fields) quoted.see_word(field, line);
  }
  if (!quoted.first_line) return {',', '.'};
  if (quoted.all_may_group && options.decimal == DecimalMark::detect) fail_as_ambiguous(quoted);
  return {',', ','};
}

}  // namespace

Dialect detect_dialect(const LineReader& data, const std::optional<Line>& header,
                       const ReadOptions& options) {
  const bool told_point = options.decimal == DecimalMark::point || options.element.is_index();
  const bool told_comma = options.decimal == DecimalMark::comma && !told_point;
  const char separator = any_line_holds(data, ';') ? ';' : kBlanks;
  const Dialect with_points{separator, '.'};
  const Dialect with_commas{separator, ','};
  if (separator == ';')
    return told_comma || (!told_point && any_line_holds(data, ',')) ? with_commas : with_points;
  const Commas commas = data.rest().find(',') == kNone ? Commas{} : survey_commas(data);
  if (!commas.first_line) return told_comma ? with_commas : with_points;

  if (told_point) return commas.all_quoted ? with_points : Dialect{',', '.'};
  if (told_comma) {
    const bool quotes = commas.first_line->text.find('"') != kNone;
    return quotes && has_bare_comma(*commas.first_line) ? Dialect{',', ','} : with_commas;
  }
  if (commas.surely_separate()) {
    return has_tab_between_digits(*commas.first_line) ? with_commas
                                                      : comma_separated(data, options);
  }

  const bool columns_expected = options.expects_matrix || names_several_columns(header);
  const bool one_word_a_line = !commas.several_words && !commas.all_quoted;
  if (commas.all_may_group) {
    const bool is_a_row = commas.lines == 1 && commas.separating;
    if (one_word_a_line && (columns_expected || is_a_row)) return {',', '.'};
    fail_as_ambiguous(commas);
  }
  if (commas.separating) {
    // "1,5, 2,5" may be two numbers or four.
    if (commas.tight && !any_line_holds(data, '.')) fail_as_ambiguous(commas);
    return comma_separated(data, options);
  }
  if (!one_word_a_line) return with_commas;
  if (any_line_holds(data, '.')) return {',', '.'};
  if (commas.surely_decimal) return with_commas;
  if (columns_expected) return {',', '.'};
  fail_as_ambiguous(commas);
}

}  // namespace dotbench::bench::files
