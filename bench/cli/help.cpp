#include "cli/help.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

namespace dotbench::bench {
namespace {

constexpr std::size_t kWidth = 100;
constexpr std::size_t kFlagColumn = 28;
constexpr std::size_t kCommandColumn = 12;

// `start`, and then the words in lines that begin at `column`.
std::string wrapped(std::string start, std::size_t column, const std::string& words) {
  std::string text;
  std::string line = std::move(start);
  if (column > 0 && line.size() + 2 > column) text = std::exchange(line, "") + "\n";
  for (const std::string& word : split(words, ' ')) {
    if (line.size() > column && line.size() + 1 + word.size() > kWidth)
      text += std::exchange(line, "") + "\n";
    line.resize(line.size() > column ? line.size() + 1 : column, ' ');
    line += word;
  }
  return text + line + "\n";
}

std::string lines_of(const CLI::Option& flag) {
  const bool shows_value = flag.nonpositional() && flag.get_expected_min() > 0;
  const std::string value = shows_value ? " " + flag.get_type_name() : "";
  return wrapped("  " + flag.get_name() + value, kFlagColumn, flag.get_description());
}

std::string help_text(const CLI::App& app, const Help& help) {
  nlohmann::ordered_map<std::string, std::string> groups;  // By heading, as they first come.
  for (const std::string& example : help.examples) groups["Examples"] += "  " + example + "\n";
  for (const CLI::App* command : app.get_subcommands({})) {
    groups[command->get_group()] +=
        wrapped("  " + command->get_name(), kCommandColumn, command->get_description());
  }
  const Words& common = help.common_flags;
  for (const std::string& name : common) groups["Common flags"] += lines_of(*app.get_option(name));
  for (const CLI::Option* flag : app.get_options()) {
    const bool is_hidden = flag->get_group().empty() || flag == app.get_help_ptr();
    if (!is_hidden && std::count(common.begin(), common.end(), flag->get_name()) == 0)
      groups[flag->get_group()] += lines_of(*flag);
  }
  const std::string name = (app.get_parent() != nullptr ? "dotbench " : "") + app.get_name();
  std::string text = wrapped("", 0, app.get_description() + ".") + "\nUsage: " + name +
                     (help.usage.empty() ? "" : " ") + help.usage + "\n";
  for (const auto& [heading, lines] : groups) text += "\n" + heading + ":\n" + lines;
  for (const std::string& paragraph : help.paragraphs) text += "\n" + wrapped("", 0, paragraph);
  return text;
}

}  // namespace

void set_help(CLI::App& app, Help help) {
  app.formatter_fn(
      [help = std::move(help)](const CLI::App* command, const std::string& /*name*/,
                               CLI::AppFormatMode /*mode*/) { return help_text(*command, help); });
}

}  // namespace dotbench::bench
