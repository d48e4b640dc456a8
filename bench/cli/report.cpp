#include "cli/report.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "support/subprocess.hpp"

namespace dotbench::bench {

void report_command(const Words& arguments) {
  const std::string name = "dotbench-report";
  const std::filesystem::path folder = this_program().parent_path();
  // The one that came with this program reads its files best.
  for (const std::string& place : Words{folder / name, home_folder() / name, name}) {
    const std::optional<std::string> program = find_program(place);
    if (!program) continue;
    Words words = {*program};
    words.insert(words.end(), arguments.begin(), arguments.end());
    execv(program->c_str(), pointers_to(words).data());
    throw UsageError(fmt::format("cannot run {}: {}.", *program, std::strerror(errno)));
  }
  throw UsageError(
      fmt::format("`{}` needs {}, which is neither in {} nor on PATH. In a checkout, run "
                  "`./run_bench.sh --setup-only`, or `pip install .`.",
                  arguments[0], name, folder.string()));
}

}  // namespace dotbench::bench
