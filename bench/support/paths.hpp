// Files of results are passed around, so they keep of a path only what tells the inputs apart.
#pragma once

#include <string>

#include "support/text.hpp"

namespace dotbench::bench {

// The file's name, after as many of its folders as tell it from the other files of `all`.
std::string shortest_name(const std::string& path, const Words& all);

// A message in which each path that starts with /, ./, ../ or ~/ is cut down to its last name.
std::string without_folders(const std::string& message);

}  // namespace dotbench::bench
