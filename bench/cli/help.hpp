// What --help prints: examples first, and then the flags or commands in their groups.
#pragma once

#include <CLI/CLI.hpp>
#include <string>

#include "support/text.hpp"

namespace dotbench::bench {

struct Help {
  std::string usage;  // What follows the command's name.
  Words examples;
  Words common_flags;  // They leave their groups, and come first in this order.
  Words paragraphs;    // At the end.
};

void set_help(CLI::App& app, Help help);

// The flags that are added next are listed under this heading.
inline void start_group(CLI::App& app, const char* heading) {
  app.option_defaults()->group(heading);
}

}  // namespace dotbench::bench
