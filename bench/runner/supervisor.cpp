#include "runner/supervisor.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <optional>
#include <system_error>

#include "cases/usage_error.hpp"
#include "devices/cpu_device.hpp"
#include "runner/descriptor.hpp"

namespace dotbench::bench {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int kTickMilliseconds = 100;
constexpr std::array kStopSignals = {SIGINT, SIGTERM, SIGHUP};

// The last four are a worker's last words.
enum class Kind : std::uint64_t { message, begin, end, done, error, usage_error, no_gpu };

// Followed by `size` bytes of text.
struct Header {
  Kind kind = Kind::message;
  std::size_t size = 0;
  std::size_t item = 0;
  double seconds = 0;
};

void send_frame(int descriptor, Header header, std::string_view text = {}) {
  header.size = text.size();
  std::string frame(reinterpret_cast<const char*>(&header), sizeof header);
  frame += text;
  if (!write_all(descriptor, frame)) _exit(1);  // Nobody is listening any more.
}

[[noreturn]] void throw_errno(const char* what) {
  throw std::system_error(errno, std::generic_category(), what);
}

volatile std::sig_atomic_t stop_signal = 0;

void note_stop_signal(int number) { stop_signal = number; }

// A signal that was ignored, as under nohup, stays ignored.
void handle_stop_signals(void (*handler)(int)) {
  for (const int number : kStopSignals) {
    if (std::signal(number, handler) == SIG_IGN) std::signal(number, SIG_IGN);
  }
}

int stop_signal_holders = 0;

void throw_if_stopped() {
  if (stop_signal != 0) throw Interrupted(std::exchange(stop_signal, 0));
}

[[noreturn]] void be_worker(const Job& job, int descriptor, pid_t supervisor) {
  if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != supervisor) _exit(1);
  handle_stop_signals(SIG_DFL);
  const rlimit no_core_file = {0, 0};
  setrlimit(RLIMIT_CORE, &no_core_file);
  const auto leave = [&](Kind kind, std::string_view text) {
    std::fflush(nullptr);
    send_frame(descriptor, {kind}, text);
  };
  try {
    job.work(Channel(descriptor));
    leave(Kind::done, {});
  } catch (const UsageError& error) {
    leave(Kind::usage_error, error.what());
  } catch (const NoUsableGpu& error) {
    leave(Kind::no_gpu, error.what());
  } catch (const std::exception& error) {
    leave(Kind::error, error.what());
  } catch (...) {
    leave(Kind::error, "threw something that is not a std::exception");
  }
  _exit(0);  // The destructors and exit handlers are the supervisor's.
}

// One worker, from its start to its end.
class Worker {
 public:
  Worker(const Job& job, const std::array<int, 2>& pipe_ends) : job_(job), pipe_(pipe_ends[0]) {
    const Descriptor workers_end(pipe_ends[1]);
    std::fflush(nullptr);
    dismiss_idle_threads();  // A fork would copy OpenMP's pool without its threads.
    const pid_t supervisor = getpid();
    pid_ = fork();
    if (pid_ < 0) throw_errno("cannot start a worker process");
    if (pid_ > 0) return;
    pipe_.close();
    be_worker(job, workers_end.get(), supervisor);
  }
  ~Worker() { stop(); }
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;

  // True if the work is done, and false if an item failed.
  bool follow() {
    while (!last_words_) {
      const bool ended = has_ended();  // Before the read, so that all it wrote is read.
      const bool heard = listen();
      throw_if_stopped();
      if (job_.tick) job_.tick();
      if (heard) continue;
      if (ended) return blame(false, how_it_ended());
      if (item_ && waited_ > allowed_) {
        return blame(true, fmt::format("gave no result in {:.3g} s", allowed_));
      }
    }
    while (!has_ended() && stop_signal == 0) poll(nullptr, 0, 1);
    throw_if_stopped();
    if (last_words_ == Kind::usage_error) throw UsageError(last_text_);
    if (last_words_ == Kind::no_gpu) throw NoUsableGpu(last_text_);
    return last_words_ == Kind::done || blame(false, last_text_);
  }

 private:
  bool has_ended() {
    if (!status_) {
      int status = 0;
      if (waitpid(pid_, &status, WNOHANG) != 0) status_ = status;
    }
    return status_.has_value();
  }

  void stop() {
    if (has_ended()) return;
    kill(pid_, SIGKILL);
    int status = 0;
    while (waitpid(pid_, &status, 0) < 0 && errno == EINTR) {
    }
    status_ = status;
  }

  std::string how_it_ended() const {
    const int status = status_.value_or(0);
    if (!WIFSIGNALED(status)) return fmt::format("exited with status {}", WEXITSTATUS(status));
    const int number = WTERMSIG(status);
    return fmt::format("ended by signal {} ({}){}", number, strsignal(number),
                       number == SIGKILL ? ", perhaps for lack of memory" : "");
  }

  bool blame(bool timed_out, const std::string& reason) {
    stop();
    if (!item_) throw std::runtime_error("a worker process failed: " + reason);
    job_.failed({*item_, timed_out, reason});
    return false;
  }

  // Waits for at most a tick, and says whether anything came.
  bool listen() {
    const Clock::time_point start = Clock::now();
    pollfd wanted = {pipe_.get(), POLLIN, 0};
    const int ready = poll(&wanted, 1, pipe_.is_open() && !status_ ? kTickMilliseconds : 1);
    if (ready < 0 && errno != EINTR) throw_errno("cannot wait for a worker process");
    // Time spent suspended, as after Ctrl-Z, is not held against the item.
    waited_ += std::min(std::chrono::duration<double>(Clock::now() - start).count(),
                        2e-3 * kTickMilliseconds);
    if (ready <= 0) return false;

    std::array<char, 1 << 16> chunk;
    const ssize_t count = read(pipe_.get(), chunk.data(), chunk.size());
    if (count < 0) throw_errno("cannot read from a worker process");
    if (count == 0) pipe_.close();
    pending_.append(chunk.data(), static_cast<std::size_t>(count));
    take_frames();
    return count > 0;
  }

  void take_frames() {
    std::size_t at = 0;
    for (Header header; pending_.size() - at >= sizeof header; at += sizeof header + header.size) {
      std::memcpy(&header, pending_.data() + at, sizeof header);
      if (pending_.size() - at - sizeof header < header.size) break;
      take(header, pending_.substr(at + sizeof header, header.size));
    }
    pending_.erase(0, at);
  }

  void take(const Header& header, const std::string& text) {
    if (header.kind == Kind::message) {
      job_.receive(text);
    } else if (header.kind == Kind::begin) {
      item_ = header.item;
      allowed_ = header.seconds;
      waited_ = 0;
    } else if (header.kind == Kind::end) {
      item_.reset();
    } else {
      last_words_ = header.kind;
      last_text_ = text;
    }
  }

  const Job& job_;
  Descriptor pipe_;
  pid_t pid_ = 0;
  std::optional<int> status_;
  std::string pending_;
  std::optional<std::size_t> item_;
  double allowed_ = 0;
  double waited_ = 0;
  std::optional<Kind> last_words_;
  std::string last_text_;
};

}  // namespace

StopSignalsHeld::StopSignalsHeld() {
  if (stop_signal_holders++ == 0) handle_stop_signals(note_stop_signal);
}

StopSignalsHeld::~StopSignalsHeld() {
  if (--stop_signal_holders == 0) handle_stop_signals(SIG_DFL);
}

void Channel::send(std::string_view message) const {
  send_frame(descriptor_, {Kind::message}, message);
}

void Channel::begin(std::size_t item, double seconds) const {
  send_frame(descriptor_, {Kind::begin, 0, item, seconds});
}

void Channel::end() const { send_frame(descriptor_, {Kind::end}); }

void supervise(const Job& job) {
  std::signal(SIGCHLD, SIG_DFL);  // Inherited as ignored, it would hide how a worker ended.
  const StopSignalsHeld held;
  for (bool done = false; !done;) {
    std::array<int, 2> pipe_ends = {};
    if (pipe2(pipe_ends.data(), O_CLOEXEC) != 0) throw_errno("cannot start a worker process");
    done = Worker(job, pipe_ends).follow();
    throw_if_stopped();
  }
}

std::size_t peak_host_bytes() {
  long kibibytes = 0;
  for (const auto who : {RUSAGE_SELF, RUSAGE_CHILDREN}) {
    rusage usage = {};
    if (getrusage(who, &usage) == 0) kibibytes = std::max(kibibytes, usage.ru_maxrss);
  }
  return static_cast<std::size_t>(kibibytes) * 1024;
}

}  // namespace dotbench::bench
