// Each command's flags. They write into the request, which must outlive the parse.
#pragma once

#include <CLI/CLI.hpp>

#include "check/command.hpp"
#include "explain/command.hpp"
#include "reveal/command.hpp"
#include "run/command.hpp"
#include "tune/command.hpp"

namespace dotbench::bench {

using Text = const std::string&;

// `read` gets each value in turn, and its UsageError gets the flag's name.
void add_option(CLI::App& app, Text name, Text value_name, Text help,
                const std::function<void(Text)>& read);

// Sets `target` to the last value, parsed.
template <class Target, class Parse>
void add_value(CLI::App& app, Text name, Text value_name, Text help, Target& target, Parse parse) {
  add_option(app, name, value_name, help, [&target, parse](Text text) { target = parse(text); });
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
inline auto append_to(Words& words) {
  return [&words](Text text) { words.push_back(text); };
}
inline auto integer_from(Index least, Index most) {
  return [=](Text text) { return parse_integer(text, least, most); };
}

void add_variant_flags(CLI::App& app, Selection& selection);
void add_case_flags(CLI::App& app, Selection& selection);
void add_input_flags(CLI::App& app, Input& input);

void add_flags(CLI::App& app, RunRequest& request);
void add_flags(CLI::App& app, CheckRequest& request);
void add_flags(CLI::App& app, ExplainRequest& request);
void add_flags(CLI::App& app, RevealRequest& request);
void add_flags(CLI::App& app, TuneRequest& request);

}  // namespace dotbench::bench
