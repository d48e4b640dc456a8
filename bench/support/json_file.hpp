// JSON files that a user names, which may hold anything.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

namespace dotbench::bench {

// Throws UsageError, with a message that leaves the path to the caller. It refuses a document that
// is nested too deeply, or that the free memory would not hold.
nlohmann::json read_json_file(const std::string& path);

// False if that would lose a file that no command of ours wrote, in this release or an earlier one.
bool may_replace(const std::string& path);

}  // namespace dotbench::bench
