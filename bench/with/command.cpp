#include "with/command.hpp"

#include <cstdio>
#include <cstdlib>
#include <filesystem>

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
  return path.find_first_of(" :$") == std::string::npos ? path : hold_open(path);
}

// This process is loaded already, so only the program that it starts is affected.
void prepare_environment(const WithRequest& request, int session_id) {
  const auto set = [](const char* name, const std::string& value) {
    if (unsetenv(name) != 0 || setenv(name, value.c_str(), 1) != 0) throw std::bad_alloc();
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

  prepare_environment(request, shared_id(memory).value_or(-1));
  const int status = run_child(request.program);
  std::fputs(summary_of(session, request.exact).c_str(), stderr);
  end_as(status);
}

}  // namespace dotbench::bench
