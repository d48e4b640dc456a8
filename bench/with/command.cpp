#include "with/command.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <system_error>

#include "support/parts.hpp"
#include "support/shared_memory.hpp"
#include "support/subprocess.hpp"
#include "with/child.hpp"
#include "with/summary.hpp"

namespace dotbench::bench {
namespace {

namespace fs = std::filesystem;

bool has_libraries(const fs::path& folder) {
  return fs::exists(folder / "libdotbench_preload.so") && fs::exists(folder / "libdotbench.so");
}

// Beside the program in a build folder, and in ../lib once installed.
fs::path library_folder() {
  const fs::path home = this_program().parent_path();
  if (!has_libraries(home)) build_parts({"with"});
  for (const fs::path& folder : {home, home.parent_path() / "lib"}) {
    if (has_libraries(folder)) return folder;
  }
  throw UsageError("`with` needs libdotbench_preload.so and libdotbench.so in " + home.string() +
                   " or its ../lib. Build everything with DOTBENCH_BUILD_C=ON, and install again.");
}

// The loader splits LD_PRELOAD at spaces and colons, expands $, and has no way to escape them.
std::string name_for_loader(const std::string& path) {
  if (path.find_first_of(" :$") == std::string::npos) return path;
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) throw std::system_error(errno, std::generic_category(), "cannot read " + path);
  return fmt::format("/proc/{}/fd/{}", getpid(), file);
}

Words environment_for(const WithRequest& request, int session_id) {
  Words variables = this_environment();
  const auto set = [&](const std::string& name, const std::string& value) {
    const auto is_old = [&](const std::string& entry) { return entry.rfind(name + "=", 0) == 0; };
    variables.erase(std::remove_if(variables.begin(), variables.end(), is_old), variables.end());
    variables.push_back(name + "=" + value);
  };
  const auto prepend = [&](const char* name, const std::string& value) {
    const std::string old = environment_variable(name);
    set(name, old.empty() ? value : value + ":" + old);
  };
  const fs::path folder = library_folder();
  prepend("LD_PRELOAD", name_for_loader(folder / "libdotbench_preload.so"));
  // AddressSanitizer refuses to start behind another library, though we define nothing that it
  // does.
  prepend("ASAN_OPTIONS", "verify_asan_link_order=0");
  set(preload::kLibraryVariable, name_for_loader(folder / "libdotbench.so"));
  set(preload::kExactVariable, request.exact ? "1" : "0");
  set(preload::kSessionVariable, std::to_string(session_id));
  return variables;
}

}  // namespace

void with_command(const WithRequest& request) {
  if (request.program.empty()) {
    throw UsageError(
        "name the program to run, as in `dotbench with --exact -- ./solver input.dat`.");
  }
  const std::shared_ptr<void> memory = allocate_shared(sizeof(preload::Session));
  auto& session = *static_cast<preload::Session*>(memory.get());
  session.mark = preload::Session::kMark;

  const int status =
      run_child(request.program, environment_for(request, shared_id(memory).value_or(-1)));
  std::fputs(summary_of(session, request.exact).c_str(), stderr);
  end_as(status);
}

}  // namespace dotbench::bench
