#include "with/libraries.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/host_limits.hpp"
#include "support/subprocess.hpp"

namespace dotbench::bench {
namespace {

namespace fs = std::filesystem;

bool has_libraries(const fs::path& folder) {
  return fs::exists(folder / "libdotbench_preload.so") && fs::exists(folder / "libdotbench.so");
}

// Empty if this is no build folder.
std::string cmake_of(const fs::path& folder) {
  const std::string key = "CMAKE_COMMAND:INTERNAL=";
  for (const std::string& line : split(file_text(folder / "CMakeCache.txt"), '\n')) {
    if (line.rfind(key, 0) == 0) return line.substr(key.size());
  }
  return "";
}

// The lock that the scripts take. They delete its file as they leave. Like them, we go on if the
// file system has no locks.
int lock_build_folder(const fs::path& folder) {
  for (;;) {
    const int lock = open((folder / ".lock").c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (lock < 0)
      throw UsageError("`with` must build in " + folder.string() + ", and cannot write there.");
    struct stat file {};
    if (flock(lock, LOCK_EX) != 0 || fstat(lock, &file) != 0 || file.st_nlink > 0) return lock;
    close(lock);
  }
}

// Many ranks may get here at once.
void build_libraries(const std::string& cmake, const fs::path& folder) {
  const int lock = lock_build_folder(folder);
  if (!has_libraries(folder)) {
    fmt::print(stderr, "dotbench: compiling the libraries for `with`. That takes minutes, once.\n");
    const Finished build = run_program({cmake, "--build", folder, "--target", "dotbench_preload",
                                        "--parallel", std::to_string(default_threads())});
    require_disk_space(build);
    if (build.status != 0) {
      throw UsageError(
          "the libraries for `with` need DOTBENCH_BUILD_C=ON, and their build failed:\n" +
          build.output);
    }
  }
  close(lock);
}

}  // namespace

fs::path library_folder() {
  const fs::path home = this_program().parent_path();
  if (!has_libraries(home)) {
    if (const std::string cmake = cmake_of(home); !cmake.empty()) build_libraries(cmake, home);
  }
  for (const fs::path& folder : {home, home.parent_path() / "lib"}) {
    if (has_libraries(folder)) return folder;
  }
  throw UsageError("`with` needs libdotbench_preload.so and libdotbench.so in " + home.string() +
                   " or its ../lib. Build everything with DOTBENCH_BUILD_C=ON, and install again.");
}

}  // namespace dotbench::bench
