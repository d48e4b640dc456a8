// No lock is taken here, since a program may fork at any moment, or call from a library's
// constructor while it holds the loader's lock.
#include "process.hpp"

#include <dlfcn.h>
#include <sched.h>
#include <sys/shm.h>
#include <unistd.h>

#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace dotbench::preload {
namespace {

struct Settings {
  std::atomic<bool> known;
  Session* session;
  char library[PATH_MAX];
  bool exact;
  std::atomic<int> threads;
};

Settings the_settings;

Session* attach_session() {
  const char* number = std::getenv(kSessionVariable);
  if (number == nullptr) return nullptr;
  // On another host, or once `dotbench with` has ended, the number may stand for other memory.
  const int id = std::atoi(number);
  shmid_ds status{};
  if (shmctl(id, IPC_STAT, &status) != 0 || status.shm_segsz < sizeof(Session)) return nullptr;
  void* memory = shmat(id, nullptr, 0);
  if (reinterpret_cast<std::intptr_t>(memory) == -1) return nullptr;
  auto* session = static_cast<Session*>(memory);
  if (session->mark == Session::kMark) return session;
  shmdt(memory);
  return nullptr;
}

// At load, before the program can change its variables, or at a call that comes even earlier.
__attribute__((constructor)) void read_settings() {
  Settings& own = the_settings;
  if (own.known) return;
  own.session = attach_session();
  if (own.session != nullptr) ++own.session->processes;
  const char* library = std::getenv(kLibraryVariable);
  std::snprintf(own.library, sizeof own.library, "%s",
                library != nullptr ? library : "libdotbench.so");
  const char* exact = std::getenv(kExactVariable);
  own.exact = exact != nullptr && exact[0] == '1';
  // The program may already fill the cores with ranks or threads, so ours must be asked for.
  own.threads = std::getenv("OMP_NUM_THREADS") != nullptr ? 0 : 1;
  own.known = true;
}

const Settings& settings() {
  read_settings();
  return the_settings;
}

Outcome failure(const char* message) {
  Session* session = settings().session;
  if (session != nullptr && !session->has_failure.exchange(true)) {
    std::snprintf(session->first_failure, sizeof session->first_failure, "%s", message);
  }
  return kFailure;
}

// Under OMP_PROC_BIND or OMP_PLACES, an OpenMP that comes with it pins the thread that loads it,
// and any that later starts a team. The program's threads must keep their processors.
void* load_library() {
  cpu_set_t before, after;
  const bool known = sched_getaffinity(0, sizeof before, &before) == 0;
  void* library = dlopen(settings().library, RTLD_NOW | RTLD_LOCAL);
  if (known && sched_getaffinity(0, sizeof after, &after) == 0 && !CPU_EQUAL(&before, &after)) {
    the_settings.threads = 1;
    if (sched_setaffinity(0, sizeof before, &before) != 0) failure("a thread lost its processors");
  }
  return library;
}

// A function of libdotbench.so, or null.
template <class Function>
Function* ours(const char* name) {
  static std::atomic<Function*> function;
  static std::atomic<bool> missing;
  if (function != nullptr || missing) return function;
  void* library = load_library();
  void* address = library != nullptr ? dlsym(library, name) : nullptr;
  if (address == nullptr) {
    failure(dlerror());
    missing = true;
  }
  return function = reinterpret_cast<Function*>(address);
}

Outcome outcome_of(int status) {
  if (status == DOTBENCH_OK) return std::nullopt;
  const auto last_error = ours<decltype(dotbench_last_error)>("dotbench_last_error");
  return last_error != nullptr ? failure(last_error()) : kFailure;
}

Row& row_of(Session& session, const char* routine, const BlasCall& call, Place place) {
  std::uint64_t key = 4 * call.type + static_cast<int>(place) + 1;
  for (const char* letter = routine; *letter != 0; ++letter) key = key * 131 + *letter;
  for (std::uint64_t at = key;; ++at) {
    Row& row = session.rows[at % Session::kRows];
    std::uint64_t found = row.key;
    if (found == 0 && row.key.compare_exchange_strong(found, key)) {
      row.operation = call.operation;
      row.type = call.type;
      row.place = place;
      std::snprintf(row.routine, sizeof row.routine, "%s", routine);
      return row;
    }
    if (found == key) return row;
  }
}

}  // namespace

Outcome serve_on_cpu(const BlasCall& call, void* result, bool* may_differ) {
  const auto blas = ours<decltype(dotbench_detail_blas)>("dotbench_detail_blas");
  if (blas == nullptr) return kFailure;
  const dotbench_options options{settings().exact, DOTBENCH_CPU, settings().threads, 0, nullptr};
  return outcome_of(blas(&call, &options, result, may_differ));
}

Outcome serve_on_gpu(c::CublasCall call) {
  const auto cublas = ours<decltype(dotbench_detail_cublas)>("dotbench_detail_cublas");
  if (cublas == nullptr) return kFailure;
  call.exact = settings().exact;
  return outcome_of(cublas(&call));
}

void stop_program(const char* format, const char* routine) {
  if (Session* session = settings().session) session->has_stopped = true;
  dprintf(STDERR_FILENO, format, routine);
  _exit(127);  // As the loader does for a symbol that it cannot find.
}

void count(const char* routine, const BlasCall& call, Place place, Outcome outcome) {
  Session* session = settings().session;
  if (session == nullptr) return;
  Row& row = row_of(*session, routine, call, place);
  if (outcome) {
    ++row.passed_on[*outcome];
    return;
  }
  const std::int64_t n = call.n;
  Lengths& lengths = row.served[63 - __builtin_clzll(n)];
  for (auto old = lengths.shortest.load(); old == 0 || n < old;) {
    if (lengths.shortest.compare_exchange_weak(old, n)) break;
  }
  for (auto old = lengths.longest.load(); n > old;) {
    if (lengths.longest.compare_exchange_weak(old, n)) break;
  }
  ++lengths.calls;
}

}  // namespace dotbench::preload
