// A subcommand as plain data. Only main.cpp, which lists them, knows the command-line library.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace dotbench::bench {

enum ExitStatus : std::uint8_t { kAllWell = 0, kFinding = 1, kUnusable = 2 };

enum class Takes : std::uint8_t {
  nothing,   // A switch: `read` gets an empty string.
  one,       // A value. If the flag is repeated, the last counts.
  repeated,  // A value each time that the flag is given.
  list,      // Likewise, and each value is split at its commas.
};

struct Flag {
  std::string name;  // "--size", or "X" for a positional argument, which is optional.
  std::string value_name;
  std::string help;
  Takes takes = Takes::one;
  // Gets each value. The flag's name is put before the message of a UsageError.
  std::function<void(const std::string&)> read;
};

// A flag that appends each of its comma-separated values, parsed, to `values`.
template <class T, class Parse>
Flag list_flag(const char* name, const char* value_name, const char* help, std::vector<T>& values,
               Parse parse) {
  return {name, value_name, help, Takes::list,
          [&values, parse](const std::string& text) { values.push_back(parse(text)); }};
}

// The flags and `run` share their state through a shared_ptr that `run` holds.
struct Command {
  std::string name;
  std::string summary;
  std::vector<Flag> flags;
  // Returns the exit status. Any exception becomes one message and kUnusable.
  std::function<int()> run;

  void add(const std::vector<Flag>& more) { flags.insert(flags.end(), more.begin(), more.end()); }
};

// One argument as a POSIX shell reads it back, for commands that we print.
std::string shell_quoted(const std::string& word);

Command run_command(const std::vector<std::string>& arguments);
Command explain_command();
Command list_command();
Command tune_command();
Command check_command();

}  // namespace dotbench::bench
