// Reads the command line, runs one subcommand and turns its failure into a message and a status.
#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <new>

#include "cli/flags.hpp"
#include "cli/list.hpp"
#include "cli/named_files.hpp"
#include "cli/report.hpp"
#include "engine/engine.hpp"
#include "support/build_info.hpp"
#include "support/host_limits.hpp"
#include "support/output.hpp"
#include "support/stop_signals.hpp"
#include "with/command.hpp"

namespace dotbench::bench {
namespace {

// `run` is implied where the line starts with one of its flags, or is empty.
Words with_subcommand(Words words, CLI::App& app) {
  const std::string first = words.empty() ? "-" : words.front();
  if (first == "--help" || first == "-h" || first == "--version") return words;
  if (first.rfind('-', 0) == 0) {
    words.insert(words.begin(), "run");
    return words;
  }
  Words names;
  for (const CLI::App* command : app.get_subcommands({})) {
    if (names.emplace_back(command->get_name()) == first) return words;
  }
  throw UsageError(
      fmt::format("there is no command '{}'. Choose from {}.", first, fmt::join(names, ", ")));
}

// The program's words are kept from the parser, which would read lists and commands into them.
Words take_program(Words& words) {
  const auto start = std::find_if(words.begin() + 1, words.end(), [](const std::string& word) {
    return word == "--" || word.rfind('-', 0) != 0;
  });
  Words program(start != words.end() && *start == "--" ? start + 1 : start, words.end());
  words.erase(start, words.end());
  return program;
}

void describe_program(CLI::App& app) {
  app.set_version_flag("--version", fmt::format("dotbench {} (commit {})", build_info::version,
                                                build_info::commit))
      ->group("");
  set_help(app, {"[COMMAND] [FLAGS]",
                 {"dotbench run --suite quick --out new.json    time every variant",
                  "dotbench render new.json --out report        draw the plots and the page",
                  "dotbench compare old.json new.json           find what became slower",
                  "dotbench check --kernel my_dot.cu            test your own kernel",
                  "dotbench explain x.npy y.npy --got 1.25      is this rounding, or a bug?"},
                 {},
                 {"`dotbench COMMAND --help` describes a command's flags, and `dotbench --version` "
                  "this build. Without a command, the flags are those of `run`.",
                  "Exit status: 0 all is well, 1 a wrong result, a crash or a regression, 2 the "
                  "call cannot be used, 3 too little evidence to compare."}});
}

void add_with_command(CLI::App& command, WithRequest& with) {
  set_help(command,
           {"[--exact] -- PROGRAM [ARGUMENTS]",
            {"dotbench with -- ./solver input.dat", "dotbench with --exact -- python fit.py"},
            {"--exact"},
            {"The exit status is the program's."}});
  add_switch(command, "--exact",
             "Round every result correctly, so that it does not depend on the order of addition",
             with.exact);
  command.callback([&with] { with_command(with); });
}

ExitStatus dispatch(const Words& arguments) {
  CLI::App app("Times dot products on NVIDIA GPUs and on the CPU, and judges their results",
               "dotbench");
  describe_program(app);
  app.require_subcommand(1);

  const char* task = "Time, plot and compare";
  const auto add_name = [&](const char* name, const char* summary) -> CLI::App& {
    return *app.add_subcommand(name, summary)->group(task);
  };
  ExitStatus status = kAllWell;
  const auto add_command = [&](const char* name, const char* summary, auto& request, auto command) {
    CLI::App& flags = add_name(name, summary);
    add_flags(flags, request);
    flags.callback([&, command] {
      require_usable_outputs(flags);
      status = command(request);
    });
  };
  RunRequest run;
  CheckRequest check;
  ExplainRequest explain;
  RevealRequest reveal;
  TuneRequest tune;
  WithRequest with;

  add_command("run", "Check each variant's result, time the variants and rank them", run,
              [&](RunRequest& request) {
                request.command = stored_command(*app.get_subcommand("run"), arguments);
                return run_command(request);
              });
  add_name("render", "Draw the plots and the page of result files");
  add_name("compare", "Say what became slower, faster or wrong between two result files");
  add_name("history", "Plot a folder of result files commit by commit");
  set_help(*add_name("list", "Show the variants, suites and devices").callback(list_command),
           {"", {"dotbench list"}, {}, {}});
  task = "Find out whether a kernel or a number is right";
  add_command("check", "Test kernels on edge cases, and name the likely mistake", check,
              check_command);
  add_command(
      "explain",
      "Give the exact answer for your data, and say whether your value is rounding or a mistake",
      explain, explain_command);
  add_command("reveal", "Find the order in which a kernel adds, and prove it", reveal,
              reveal_command);
  task = "Use dotbench's kernels";
  add_with_command(
      add_name("with",
               "Run a program with its BLAS and cuBLAS dots and norms served by our kernels"),
      with);
  add_command("tune", "Measure launch shapes on this GPU and write the library's launch_table.inc",
              tune, tune_command);

  Words words = with_subcommand(arguments, app);
  if (words.front() == "with") with.program = take_program(words);
  try {
    app.parse(Words(words.rbegin(), words.rend()));  // As CLI11 takes them.
  } catch (const CLI::Success& request) {
    std::ostringstream text;
    app.exit(request, text);
    print(text.str());
  } catch (const CLI::ParseError& error) {
    throw UsageError(fmt::format("{}. See `dotbench {} --help`.", error.what(), words.front()));
  }
  require_printed();
  return status;
}

void prepare_process() {
  // A file that is too large, and a closed pipe, are then errors that we can report.
  std::signal(SIGXFSZ, SIG_IGN);
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGCHLD, SIG_DFL);  // Inherited as ignored, it would hide how a worker ended.
  // Otherwise the next file that we open would take the place of a closed standard stream.
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0)
      open("/dev/null", stream == STDERR_FILENO ? O_WRONLY : O_RDONLY);
  }
}

}  // namespace
}  // namespace dotbench::bench

int main(int argc, char** argv) {
  using namespace dotbench::bench;
  try {
    const Words arguments(argv + 1, argv + argc);
    if (!arguments.empty() && arguments[0] == kWorkerFlag) serve_requests();
    undo_openmp_binding();
    if (!arguments.empty() && is_report_command(arguments[0])) report_command(arguments);
    // A program under `with` inherits our signals and streams just as we got them.
    if (arguments.empty() || arguments[0] != "with") prepare_process();
    return dispatch(arguments);
  } catch (const Interrupted& interruption) {
    std::raise(interruption.signal);
    return 128 + interruption.signal;
  } catch (const std::bad_alloc&) {
    std::fputs("dotbench: the host ran out of memory. Use a smaller input.\n", stderr);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "dotbench: %s\n", error.what());
  }
  return kUnusable;
}
