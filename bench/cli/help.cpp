#include "cli/help.hpp"

#include <algorithm>
#include <utility>
#include <vector>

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

// Headings and their lines, in the order in which they first come.
class Groups {
 public:
  void add(const std::string& heading, const std::string& lines) {
    const auto group = std::find_if(groups_.begin(), groups_.end(),
                                    [&](const auto& other) { return other.first == heading; });
    (group != groups_.end() ? *group : groups_.emplace_back(heading, "")).second += lines;
  }

  void add(const std::string& heading, const CLI::Option& flag) {
    const bool shows_value = flag.nonpositional() && flag.get_expected_min() > 0;
    const std::string value = shows_value ? " " + flag.get_type_name() : "";
    add(heading, wrapped("  " + flag.get_name() + value, kFlagColumn, flag.get_description()));
  }

  std::string text() const {
    std::string text;
    for (const auto& [heading, lines] : groups_) text += "\n" + heading + ":\n" + lines;
    return text;
  }

 private:
  std::vector<std::pair<std::string, std::string>> groups_;
};

std::string help_text(const CLI::App& app, const Help& help) {
  Groups groups;
  for (const std::string& example : help.examples) groups.add("Examples", "  " + example + "\n");
  for (const CLI::App* command : app.get_subcommands({})) {
    groups.add(command->get_group(),
               wrapped("  " + command->get_name(), kCommandColumn, command->get_description()));
  }
  const Words& common = help.common_flags;
  for (const std::string& name : common) groups.add("Common flags", *app.get_option(name));
  for (const CLI::Option* flag : app.get_options()) {
    const bool is_hidden = flag->get_group().empty() || flag == app.get_help_ptr();
    if (!is_hidden && std::count(common.begin(), common.end(), flag->get_name()) == 0)
      groups.add(flag->get_group(), *flag);
  }
  const std::string name = (app.get_parent() != nullptr ? "dotbench " : "") + app.get_name();
  std::string text = wrapped("", 0, app.get_description() + ".") + "\nUsage: " + name +
                     (help.usage.empty() ? "" : " ") + help.usage + "\n" + groups.text();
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
