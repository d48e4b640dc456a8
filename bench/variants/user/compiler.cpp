// A user's file becomes a shared object, which is named after all that went into it: the command,
// the compiler, the processor, and the text of every file that the compiler said it read.
#include "variants/user/compiler.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cctype>
#include <filesystem>
#include <sstream>
#include <thread>

#include "devices/cpu_device.hpp"
#include "support/build_info.hpp"
#include "support/host_limits.hpp"
#include "support/subprocess.hpp"

namespace dotbench::bench {
namespace {

namespace fs = std::filesystem;

std::string hash_of(const std::string& text) {
  return fmt::format("{:016x}", std::hash<std::string>{}(text));
}

fs::path include_folder() {
  if (fs::exists(home_folder() / "include/dotbench/kernel.hpp")) return home_folder() / "include";
  throw UsageError("--kernel needs include/dotbench/kernel.hpp in or beside " +
                   this_program().parent_path().string() +
                   ". Run dotbench from where it was built or installed.");
}

// Code is loaded from here, so it is never a folder that others can write to.
fs::path cache_folder() {
  const fs::path home = environment_variable("HOME");
  for (const fs::path& base : {fs::path(environment_variable("XDG_CACHE_HOME")), home / ".cache",
                               this_program().parent_path() / "cache"}) {
    if (!base.is_absolute()) continue;
    fs::path folder = base / "dotbench/kernels";
    std::error_code error;
    fs::create_directories(folder, error);
    if (!error) fs::permissions(folder, fs::perms::owner_all, error);
    if (!error && access(folder.c_str(), W_OK) == 0) return folder;
  }
  throw UsageError("--kernel needs a folder for its builds. Set XDG_CACHE_HOME to a writable one.");
}

void remove_unused(const fs::path& cache) {
  const auto oldest = fs::file_time_type::clock::now() - std::chrono::hours(14 * 24);
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(cache, ignored)) {
    if (entry.last_write_time(ignored) < oldest) fs::remove(entry, ignored);
  }
}

// The one that built dotbench, unless it is gone.
std::string find_compiler(const std::string& file, const char* built_with, const char* name) {
  for (const char* candidate : {built_with, name}) {
    if (const auto found = find_program(candidate)) return *found;
  }
  throw UsageError(fmt::format("--kernel {} needs {}, which is not on PATH.", file, name));
}

// From CMake's spelling: 90, 90-real, 90-virtual, native, all or all-major.
void add_architectures(Words& command) {
  for (const std::string& word : split(build_info::cuda_architectures, ';')) {
    if (word.empty()) continue;
    if (std::isdigit(static_cast<unsigned char>(word[0])) == 0) {
      command.push_back("-arch=" + word);
      continue;
    }
    const Words parts = split(word, '-');
    const auto add = [&](const char* kind) {
      command.push_back(fmt::format("-gencode=arch=compute_{0},code={1}_{0}", parts[0], kind));
    };
    if (parts.back() != "virtual") add("sm");
    if (parts.back() != "real") add("compute");
  }
}

bool is_python(const std::string& file) { return fs::path(file).extension() == ".py"; }

void require_kernel_file(const std::string& file) {
  const Words endings = {".cu", ".cpp", ".cc", ".cxx", ".py"};
  if (std::count(endings.begin(), endings.end(), fs::path(file).extension()) == 0) {
    throw UsageError("--kernel " + file +
                     " must end in .cu for the GPU, or .cpp for the CPU, or in .py.");
  }
  std::error_code ignored;
  if (!fs::is_regular_file(file, ignored) || access(file.c_str(), R_OK) != 0) {
    throw UsageError("--kernel " + file + " is not a file that can be read.");
  }
}

// All but the output files.
Words compile_command(const std::string& file) {
  const bool cuda = fs::path(file).extension() == ".cu";
  Words command;
  if (cuda) {
    command = {find_compiler(file, build_info::cuda_compiler_path, "nvcc"), "-lineinfo",
               "-Xcompiler=-fPIC,-fvisibility=hidden"};
    if (const auto host = find_program(build_info::compiler_path))
      command.push_back("-ccbin=" + *host);
    add_architectures(command);
  } else {
    command = {find_compiler(file, build_info::compiler_path, "c++"), "-march=native", "-fPIC",
               "-fvisibility=hidden", "-pthread"};
#ifdef _OPENMP
    command.emplace_back("-fopenmp");
#endif
  }
  command.insert(command.end(), {"-std=c++17", "-O3", "-shared", "-I" + include_folder().string(),
                                 file[0] == '-' ? "./" + file : file});
  std::istringstream more(
      environment_variable(cuda ? "DOTBENCH_NVCC_FLAGS" : "DOTBENCH_CXX_FLAGS"));
  for (std::string flag; more >> flag;) command.push_back(flag);
  return command;
}

// The files after the colon of a make rule.
Words prerequisites(const std::string& rule) {
  Words files(1);
  for (std::size_t at = std::min(rule.find(": "), rule.size()) + 1; at < rule.size(); ++at) {
    const char next = at + 1 < rule.size() ? rule[at + 1] : '\0';
    const bool escaped =
        (rule[at] == '\\' && (next == ' ' || next == '#')) || (rule[at] == '$' && next == '$');
    if (escaped) {
      files.back() += rule[++at];
    } else if (rule[at] != ' ' && rule[at] != '\n' && !(rule[at] == '\\' && next == '\n')) {
      files.back() += rule[at];
    } else if (!files.back().empty()) {
      files.emplace_back();
    }
  }
  if (files.back().empty()) files.pop_back();
  return files;
}

class Build {
 public:
  Build(const std::string& file, const fs::path& cache)
      : file_(file), command_(compile_command(file)) {
    const auto compiler_time = fs::last_write_time(command_[0]).time_since_epoch().count();
    stem_ = cache / hash_of(fmt::format("{}\n{}\n{}\n{}\n{}\n{}", fmt::join(command_, "\n"),
                                        fs::current_path().string(), compiler_time, cpu_model(),
                                        environment_variable("NVCC_PREPEND_FLAGS"),
                                        environment_variable("NVCC_APPEND_FLAGS")));
  }

  void run() noexcept {
    try {
      if (!find_in_cache()) compile();
    } catch (const std::exception& error) {
      compiler_ = {1, std::string(error.what()) + "\n"};
    }
  }

  const std::string& compiler_output() const { return compiler_.output; }

  CompiledFile compiled() const {
    require_disk_space(compiler_);
    if (compiler_.status != 0) throw UsageError("--kernel " + file_ + " does not compile.");
    Words sources = prerequisites(rule_);
    sources.push_back(file_);
    return {library_, sources};
  }

 private:
  // Nothing if any of the files is gone, or was changed after `since`.
  std::optional<std::string> library_for(fs::file_time_type since) const {
    std::string hashes;
    for (const std::string& file : prerequisites(rule_)) {
      hashes += hash_of(file_text(file));
      std::error_code error;
      if (fs::last_write_time(file, error) > since || error) return std::nullopt;
    }
    if (hashes.empty()) return std::nullopt;
    return stem_ + "-" + hash_of(hashes) + ".so";
  }

  bool find_in_cache() {
    rule_ = file_text(stem_ + ".d");
    const auto library = library_for(fs::file_time_type::max());
    if (!library) return false;
    library_ = *library;
    std::error_code missing;  // Touching both keeps them from remove_unused.
    fs::last_write_time(stem_ + ".d", fs::file_time_type::clock::now(), missing);
    fs::last_write_time(library_, fs::file_time_type::clock::now(), missing);
    return !missing;
  }

  // Under names of its own and then renamed, so that two runs at once do no harm.
  void compile() {
    const auto started = fs::file_time_type::clock::now();
    const std::string own =
        fmt::format("{}.{}.{}", stem_, getpid(), started.time_since_epoch().count());
    Words command = command_;
    command.insert(command.end(), {"-MMD", "-MF", own + ".d", "-o", own + ".so"});
    compiler_ = run_program(command);
    library_ = own + ".so";
    rule_ = file_text(own + ".d");
    const auto library = library_for(started);
    if (compiler_.status == 0 && library) {
      fs::rename(library_, *library);
      fs::rename(own + ".d", stem_ + ".d");
      library_ = *library;
    }
    fs::remove(own + ".d");
  }

  std::string file_;
  Words command_;
  std::string stem_;
  std::string rule_;
  std::string library_;
  Finished compiler_;
};

std::vector<CompiledFile> compile_side_by_side(const Words& files) {
  if (files.empty()) return {};
  const fs::path cache = cache_folder();
  remove_unused(cache);
  std::vector<Build> builds;
  builds.reserve(files.size());
  for (const std::string& file : files) builds.emplace_back(file, cache);

  std::atomic<std::size_t> next{0};
  std::vector<std::thread> threads(std::min<std::size_t>(default_threads(), builds.size()));
  for (std::thread& thread : threads) {
    thread = std::thread([&] {
      for (std::size_t i = next++; i < builds.size(); i = next++) builds[i].run();
    });
  }
  for (std::thread& thread : threads) thread.join();

  for (const Build& build : builds) fmt::print(stderr, "{}", build.compiler_output());
  std::vector<CompiledFile> compiled(builds.size());
  std::transform(builds.begin(), builds.end(), compiled.begin(), std::mem_fn(&Build::compiled));
  return compiled;
}

}  // namespace

std::vector<CompiledFile> compile_user_kernels(const Words& files) {
  std::for_each(files.begin(), files.end(), require_kernel_file);
  Words sources;
  std::remove_copy_if(files.begin(), files.end(), std::back_inserter(sources), is_python);
  std::vector<CompiledFile> compiled = compile_side_by_side(sources);
  for (auto file = files.begin(); file != files.end(); ++file) {
    if (is_python(*file))
      compiled.insert(compiled.begin() + (file - files.begin()), {*file, {*file}, true});
  }
  return compiled;
}

}  // namespace dotbench::bench
