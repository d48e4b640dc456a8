// Each command's flags. They write into the request, which must outlive the parse.
#pragma once

#include <CLI/CLI.hpp>

#include "check/command.hpp"
#include "cli/help.hpp"
#include "explain/command.hpp"
#include "reveal/command.hpp"
#include "run/command.hpp"
#include "tune/command.hpp"

namespace dotbench::bench {

using Text = const std::string&;

// A flag that may repeat: `read` gets each value in turn, and its UsageError gets the flag's name.
void add_option(CLI::App& app, Text name, Text value_name, Text help,
                const std::function<void(Text)>& read);

// The same for a flag that has one value. It refuses a second one that differs.
void add_single(CLI::App& app, Text name, Text value_name, Text help,
                const std::function<void(Text)>& read);

// A flag without a value, though it takes =true and =false as Google Benchmark's do.
CLI::Option* add_switch(CLI::App& app, Text name, Text help, bool& target);

// Sets `target` to the one value, parsed.
template <class Target, class Parse>
void add_value(CLI::App& app, Text name, Text value_name, Text help, Target& target, Parse parse) {
  add_single(app, name, value_name, help, [&target, parse](Text text) { target = parse(text); });
}

// Appends each comma-separated value, parsed.
template <class Item, class Parse>
void add_list(CLI::App& app, Text name, Text value_name, Text help, std::vector<Item>& items,
              Parse parse) {
  add_option(app, name, value_name, help, [&items, parse](Text text) {
    for (Text piece : split(text, ',')) items.push_back(parse(piece));
  });
}

inline std::string as_text(Text text) { return text; }
inline std::string as_file(Text text) {
  if (text.empty()) throw UsageError("the name of the file is empty.");
  return text;
}
inline auto append_to(Words& words) {
  return [&words](Text text) { words.push_back(text); };
}
inline auto integer_from(Index least, Index most) {
  return [=](Text text) { return parse_integer(text, least, most); };
}

Shape parse_shape(Text text);    // 2x3
AxisList parse_axes(Text text);  // 0,1,-1
std::string help_for_ddof();

void add_variant_flags(CLI::App& app, Selection& selection);
void add_case_flags(CLI::App& app, Selection& selection);
void add_eps_flag(CLI::App& app, std::optional<double>& eps);
void add_pattern_flags(CLI::App& app, Input& input);
// With `each_shape`, --shape may repeat, and goes there.
void add_input_flags(CLI::App& app, Input& input, ShapeLists* each_shape = nullptr);

void add_flags(CLI::App& app, RunRequest& request);
void add_flags(CLI::App& app, CheckRequest& request);
void add_flags(CLI::App& app, ExplainRequest& request);
void add_flags(CLI::App& app, RevealRequest& request);
void add_flags(CLI::App& app, TuneRequest& request);

}  // namespace dotbench::bench
