#include "engine/worker_process.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmath>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <system_error>
#include <utility>

#include "support/build_info.hpp"
#include "support/measuring.hpp"
#include "support/parts.hpp"
#include "support/shared_memory.hpp"
#include "support/stop_signals.hpp"
#include "support/subprocess.hpp"

namespace dotbench::bench {
namespace {

constexpr double kTickSeconds = 0.1;
constexpr double kExitSeconds = 10;

// It repeats our command line, so that `ps` shows whose worker it is.
Words worker_arguments() {
  Words arguments = this_command_line();
  arguments.insert(arguments.begin() + 1, kWorkerFlag);
  return arguments;
}

// The user's choice, the one that belongs to this build or installation, or any.
std::string find_python() {
  if (const std::string chosen = environment_variable("DOTBENCH_PYTHON"); !chosen.empty()) {
    if (const auto found = find_program(chosen)) return *found;
    throw UsageError(fmt::format("DOTBENCH_PYTHON is {}, which is not a program.", chosen));
  }
  const std::string beside = this_program().replace_filename("python3");
  for (const std::string& name : Words{home_folder() / "dotbench-python", beside, "python3"}) {
    if (const auto found = find_program(name)) return *found;
  }
  throw UsageError("a Python kernel needs python3 on PATH, or DOTBENCH_PYTHON set to a Python.");
}

// A build's package goes at the end of the search path, for a Python that has none installed. So
// does the working folder, where a file could otherwise hide a module.
Words python_arguments(const UserFile& file) {
  // A Python that calls us has its workers forked. See python/dotbench/_fork_server.py.
  if (const std::string client = environment_variable("DOTBENCH_FORK_CLIENT"); !client.empty())
    return {find_python(), "-I", "-S", client, build_info::version, build_info::commit};
  constexpr const char* kScript = R"(import sys
sys.path[:] = [*filter(None, sys.path), sys.argv[3], ""]
try:
    from dotbench._worker import main
except ImportError as error:
    sys.exit(f"dotbench: {sys.executable} cannot run a kernel: {error}. Install dotbench there with "
             "pip, or set DOTBENCH_PYTHON to a Python that has it.")
main(*sys.argv[1:3]))";
  return {find_python(),
          "-u",
          "-c",
          kScript,
          build_info::version,
          build_info::commit,
          home_folder() / "python",
          file.source};
}

// Google Benchmark would take its flags from BENCHMARK_*. A Python file may make arrays on the
// first GPU as it loads, so that has to be the chosen one.
Words worker_environment(const Start& start) {
  const std::string visible = "CUDA_VISIBLE_DEVICES=";
  const bool hides_others = start.file.is_python && start.gpu.find('-') != std::string::npos;
  Words variables;
  for (const std::string& variable : this_environment()) {
    if (variable.rfind("BENCHMARK_", 0) != 0 && !(hides_others && variable.rfind(visible, 0) == 0))
      variables.push_back(variable);
  }
  if (hides_others) variables.push_back(visible + start.gpu);
  return variables;
}

}  // namespace

WorkerProcess::WorkerProcess(Start start, const Words& launcher)
    : deadline_(std::static_pointer_cast<Deadline>(allocate_shared(sizeof(Deadline)))) {
  Words arguments = start.file.is_python ? python_arguments(start.file) : worker_arguments();
  std::string path = start.file.is_python ? arguments[0] : worker_program();
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot start a worker process");
  }
  socket_ = ends[0];
  if (!launcher.empty()) {
    if (!start.file.is_python) arguments[0] = std::filesystem::canonical(path);
    arguments.insert(arguments.begin(), launcher.begin(), launcher.end());
    path = launcher[0];
  }
  // What a kernel prints must not get into our output.
  pid_ = start_program(path, arguments, worker_environment(start),
                       {{ends[1], kWorkerSocket}, {STDERR_FILENO, STDOUT_FILENO}});
  close(ends[1]);
  start.deadline_id = shared_id(deadline_).value_or(-1);
  send_message<Request>(socket_, std::move(start));  // If that fails, so does the first request.
}

WorkerProcess::~WorkerProcess() {
  close(socket_);
  if (ends_within(idle_ ? kExitSeconds : 0)) return;
  kill(pid_, SIGKILL);
  TEMP_FAILURE_RETRY(waitpid(pid_, nullptr, 0));
}

bool WorkerProcess::has_ended() {
  int status = 0;
  if (!status_ && waitpid(pid_, &status, WNOHANG) != 0) status_ = status;
  return status_.has_value();
}

bool WorkerProcess::ends_within(double seconds) {
  for (const Stopwatch clock; !has_ended() && clock.seconds() < seconds;) poll(nullptr, 0, 1);
  return has_ended();
}

Reply WorkerProcess::how_it_ended() {
  ends_within(kExitSeconds);
  throw_if_stopped();  // Ctrl-C ends the worker too, which is not its fault.
  if (!status_) return {{{Kind::crashed, "closed its line to dotbench"}}};
  if (!WIFSIGNALED(*status_)) {
    return {{{Kind::crashed, fmt::format("exited with status {}", WEXITSTATUS(*status_))}}};
  }
  const int number = WTERMSIG(*status_);
  return {{{Kind::crashed, fmt::format("ended by signal {} ({}){}", number, strsignal(number),
                                       number == SIGKILL ? ", perhaps for lack of memory" : "")}}};
}

Reply WorkerProcess::ask(const Request& request) {
  idle_ = false;
  deadline_->allow(HUGE_VAL);
  if (!send_message(socket_, request)) return how_it_ended();
  std::uint64_t step = deadline_->step;
  for (double waited = 0;;) {
    throw_if_stopped();
    const Stopwatch tick;
    pollfd wanted = {socket_, POLLIN, 0};
    if (poll(&wanted, 1, static_cast<int>(1e3 * kTickSeconds)) > 0) break;
    if (has_ended()) return how_it_ended();
    // Time spent suspended, as after Ctrl-Z, is not held against the worker.
    waited += std::min(tick.seconds(), 2 * kTickSeconds);
    const double allowed = deadline_->seconds;
    const std::uint64_t latest = deadline_->step;
    if (std::exchange(step, latest) != latest) waited = 0;
    if (waited > allowed)
      return {{{Kind::timed_out, fmt::format("gave no result in {:.3g} s", allowed)}}};
  }
  std::optional<Reply> reply = receive_message<Reply>(socket_);
  idle_ = reply.has_value();
  return reply ? std::move(*reply) : how_it_ended();
}

}  // namespace dotbench::bench
