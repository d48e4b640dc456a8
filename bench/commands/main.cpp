// Reads the command line, runs one subcommand and turns its failure into a message and a status.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <csignal>
#include <cstdio>
#include <new>

#include "build_info.hpp"
#include "cases/names.hpp"
#include "commands/command.hpp"
#include "runner/supervisor.hpp"

namespace dotbench::bench {
namespace {

std::vector<Command> all_commands(const std::vector<std::string>& arguments) {
  return {
      run_command(arguments), check_command(), explain_command(), list_command(), tune_command(),
  };
}

void read_values(const Flag& flag, const std::vector<std::string>& values) {
  try {
    for (const std::string& value : values) {
      if (flag.takes != Takes::list) {
        flag.read(value);
        continue;
      }
      for (const std::string& piece : split(value, ',')) flag.read(piece);
    }
  } catch (const UsageError& error) {
    throw UsageError(flag.name + ": " + error.what());
  }
}

void declare(CLI::App& app, const Flag& flag) {
  if (flag.takes == Takes::nothing) {
    app.add_flag_callback(
        flag.name, [&flag] { read_values(flag, {""}); }, flag.help);
    return;
  }
  const auto read = [&flag](const CLI::results_t& values) {
    read_values(flag, values);
    return true;
  };
  CLI::Option* option = app.add_option(flag.name, CLI::callback_t(read), flag.help);
  option->type_name(flag.value_name);
  if (option->get_positional()) return;
  option->multi_option_policy(flag.takes == Takes::one ? CLI::MultiOptionPolicy::TakeLast
                                                       : CLI::MultiOptionPolicy::TakeAll);
}

// `run` is implied where the line starts with one of its flags, or is empty.
std::vector<std::string> with_subcommand(std::vector<std::string> words,
                                         const std::vector<Command>& commands) {
  const std::string first = words.empty() ? "-" : words.front();
  if (first == "--help" || first == "-h" || first == "--version") return words;
  if (first.rfind('-', 0) == 0) {
    words.insert(words.begin(), "run");
    return words;
  }
  std::vector<std::string> names;
  for (const Command& command : commands) {
    if (command.name == first) return words;
    names.push_back(command.name);
  }
  throw UsageError(
      fmt::format("there is no command '{}'. Choose from {}.", first, fmt::join(names, ", ")));
}

int dispatch(const std::vector<std::string>& arguments) {
  const std::vector<Command> commands = all_commands(arguments);
  CLI::App app("Times dot products on NVIDIA GPUs and on the CPU, and judges their results.",
               "dotbench");
  app.set_version_flag(
      "--version", fmt::format("dotbench {} (commit {})", build_info::version, build_info::commit));
  app.require_subcommand(1);
  app.footer(
      "`run` is the default, and `dotbench COMMAND --help` lists a command's flags.\n"
      "Exit status: 0 all is well, 1 a wrong result or a crash, 2 the call cannot be used.");
  for (const Command& command : commands) {
    CLI::App& subcommand = *app.add_subcommand(command.name, command.summary);
    for (const Flag& flag : command.flags) declare(subcommand, flag);
  }

  std::vector<std::string> words = with_subcommand(arguments, commands);
  const std::string chosen = words.front();
  std::reverse(words.begin(), words.end());  // As CLI11 takes them.
  try {
    app.parse(words);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    throw UsageError(fmt::format("{}. See `dotbench {} --help`.", error.what(), chosen));
  }
  const auto is_chosen = [&](const Command& command) { return command.name == chosen; };
  return std::find_if(commands.begin(), commands.end(), is_chosen)->run();
}

}  // namespace
}  // namespace dotbench::bench

int main(int argc, char** argv) {
  using namespace dotbench::bench;
  std::signal(SIGXFSZ, SIG_IGN);  // A file that is too large is then an error that we can report.
  try {
    return dispatch({argv + 1, argv + argc});
  } catch (const Interrupted& interruption) {
    std::fflush(nullptr);
    std::raise(interruption.signal);
    return 128 + interruption.signal;
  } catch (const std::bad_alloc&) {
    std::fputs("dotbench: the host ran out of memory. Use a smaller input.\n", stderr);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "dotbench: %s\n", error.what());
  }
  return kUnusable;
}
