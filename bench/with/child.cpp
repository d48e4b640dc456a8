#include "with/child.hpp"

#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <system_error>

#include "support/subprocess.hpp"

namespace dotbench::bench {
namespace {

std::atomic<pid_t> running_child{0};

void require(bool succeeded, const char* what) {
  if (!succeeded) throw std::system_error(errno, std::generic_category(), what);
}

void forward(int number, siginfo_t* info, void* /*context*/) {
  // The terminal signals the whole foreground group, and so the child already has these.
  const bool from_terminal =
      info->si_code == SI_KERNEL && (number == SIGINT || number == SIGQUIT || number == SIGWINCH);
  const pid_t child = running_child;
  const int saved = errno;
  if (child > 0 && !from_terminal && info->si_pid != child) kill(child, number);
  errno = saved;
}

// The signals of job control are left alone, so that Ctrl-Z stops both processes.
void forward_signals() {
  struct sigaction action {};
  action.sa_sigaction = forward;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  const auto handle = [&](int number) {
    require(sigaction(number, &action, nullptr) == 0, "sigaction");
  };
  for (const int number :
       {SIGHUP, SIGINT, SIGQUIT, SIGABRT, SIGUSR1, SIGUSR2, SIGPIPE, SIGALRM, SIGTERM, SIGURG,
        SIGXCPU, SIGXFSZ, SIGVTALRM, SIGPROF, SIGWINCH, SIGPWR}) {
    handle(number);
  }
  for (int number = SIGRTMIN; number <= SIGRTMAX; ++number) handle(number);
  std::signal(SIGCHLD, SIG_DFL);  // Inherited as ignored, it would hide how the child ended.
}

// Waits until the parent is ready for signals. If exec fails, it sends back the cause.
[[noreturn]] void become_program(char* const* arguments, int parent) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);  // That is the one signal which cannot be handed on.
  char go = 0;
  if (TEMP_FAILURE_RETRY(read(parent, &go, 1)) == 1) execvp(arguments[0], arguments);
  const int error = errno;
  send(parent, &error, sizeof error, MSG_NOSIGNAL);
  _exit(127);
}

}  // namespace

int run_child(const Words& arguments) {
  const std::vector<char*> argv = pointers_to(arguments);
  int ends[2];
  require(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0, "socketpair");
  const pid_t child = fork();
  require(child >= 0, "fork");
  close(ends[child == 0 ? 0 : 1]);
  if (child == 0) become_program(argv.data(), ends[1]);

  running_child = child;
  forward_signals();
  send(ends[0], "", 1, MSG_NOSIGNAL);  // If the child is gone, waitpid() says why.
  int error = 0;
  const bool failed = TEMP_FAILURE_RETRY(read(ends[0], &error, sizeof error)) == sizeof error;
  close(ends[0]);
  int status = 0;
  require(TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child, "waitpid");
  running_child = 0;
  if (failed) throw UsageError("cannot run '" + arguments[0] + "': " + std::strerror(error) + ".");
  return status;
}

void end_as(int wait_status) {
  if (WIFEXITED(wait_status)) _exit(WEXITSTATUS(wait_status));
  const int number = WTERMSIG(wait_status);
  prctl(PR_SET_DUMPABLE, 0);  // Our core would replace the program's.
  std::signal(number, SIG_DFL);
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_UNBLOCK, &all, nullptr);
  std::raise(number);
  _exit(128 + number);
}

}  // namespace dotbench::bench
