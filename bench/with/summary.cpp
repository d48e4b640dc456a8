#include "with/summary.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <set>
#include <tuple>

#include "dotbench/dotbench.h"
#include "support/output.hpp"

namespace dotbench::bench {
namespace {

using preload::Place;
using preload::Row;
using preload::Session;

// A program such as LAPACK calls at every length. The command takes those that had the most terms.
constexpr std::size_t kMostSizes = 4;

constexpr const char* kReasonTexts[preload::kReasons] = {
    "the vector is empty",
    "the increment is not positive",
    "the types are not ones that we serve",
    "the handle is not valid",
    "its library has a calling convention that we do not know",
    "we could not run it",
    "it met NaN or infinity, on which libraries differ"};

template <std::size_t kSize>
std::string text_in(const char (&letters)[kSize]) {
  return printable({letters, strnlen(letters, kSize)});
}

std::string counted(Index calls) { return fmt::format("{} call{}", calls, calls == 1 ? "" : "s"); }

const char* type_name(int type) {
  constexpr const char* kNames[] = {"f16", "bf16", "f32", "f64", "c64", "c128"};
  return type >= DOTBENCH_F16 && type <= DOTBENCH_C128 ? kNames[type - DOTBENCH_F16] : "";
}

const char* operation_name(const Row& row) {
  const bool complex = row.type == DOTBENCH_C64 || row.type == DOTBENCH_C128;
  if (row.operation == DOTBENCH_DOTC && complex) return "dotc";
  if (row.operation == DOTBENCH_ASUM) return "asum";
  if (row.operation == DOTBENCH_NRM2) return "nrm2";
  return row.operation == DOTBENCH_IAMAX ? "iamax" : "dot";
}

Index served_in(const Row& row) {
  Index calls = 0;
  for (const auto& lengths : row.served) calls += lengths.calls;
  return calls;
}

std::string lengths_text(const Row& row) {
  std::set<Index> ends;
  bool has_others = false;
  for (const auto& lengths : row.served) {
    if (lengths.calls == 0) continue;
    ends.insert({lengths.shortest, lengths.longest});
    has_others = has_others || (lengths.shortest != lengths.longest && lengths.calls > 2);
  }
  if (has_others || ends.size() > kMostSizes) {
    return format_size(*ends.begin()) + " to " + format_size(*ends.rbegin());
  }
  Words sizes;
  for (const Index size : ends) sizes.push_back(format_size(size));
  return fmt::format("{}", fmt::join(sizes, ", "));
}

std::string served_table(const std::vector<const Row*>& rows) {
  constexpr auto kLine = "  {:<20} {:<5} {:<12} {:>10}  {}\n";
  std::string text = fmt::format(kLine, "routine", "type", "on", "calls", "lengths");
  for (const Row* row : rows) {
    if (served_in(*row) == 0) continue;
    const char* place = row->place == Place::cpu   ? "CPU"
                        : row->place == Place::gpu ? "GPU"
                                                   : "GPU, to host";
    text += fmt::format(kLine, text_in(row->routine), type_name(row->type), place, served_in(*row),
                        lengths_text(*row));
  }
  return text;
}

std::string passed_on_lines(const std::vector<const Row*>& rows, const Session& session) {
  std::map<std::pair<std::string, int>, Index> calls;
  for (const Row* row : rows) {
    for (int reason = 0; reason < preload::kReasons; ++reason) {
      if (row->passed_on[reason] > 0)
        calls[{text_in(row->routine), reason}] += row->passed_on[reason];
    }
  }
  std::string text = calls.empty() ? "" : "Passed on to the program's own library:\n";
  for (const auto& [key, count] : calls) {
    text += fmt::format("  {}, {}: {}\n", key.first, counted(count), kReasonTexts[key.second]);
  }
  if (session.has_failure) text += "  The first failure: " + text_in(session.first_failure) + "\n";
  return text;
}

std::string run_commands(const std::vector<const Row*>& rows) {
  std::map<std::string, std::map<Index, double>> terms;  // By the flags, and then by the length.
  for (const Row* row : rows) {
    const std::string flags =
        fmt::format("--device {} --op {} --type {}{}", row->place == Place::cpu ? "cpu" : "gpu",
                    operation_name(*row), type_name(row->type),
                    row->place == Place::gpu_to_host ? " --result-on host" : "");
    for (const auto& lengths : row->served) {
      if (lengths.calls > 0) terms[flags][lengths.longest] += 1.0 * lengths.calls * lengths.longest;
    }
  }
  std::string text = "To rank the variants on these calls:\n";
  for (auto& [flags, by_length] : terms) {
    const auto fewer_terms = [](const auto& a, const auto& b) { return a.second < b.second; };
    while (by_length.size() > kMostSizes) {
      by_length.erase(std::min_element(by_length.begin(), by_length.end(), fewer_terms));
    }
    Words sizes;
    for (const auto& entry : by_length) sizes.push_back(format_size(entry.first));
    text += fmt::format("  dotbench run {} --size {}\n", flags, fmt::join(sizes, ","));
  }
  return text;
}

std::string why_no_call(const Session& session) {
  if (session.processes == 0) {
    return "dotbench with: saw no call, because the program did not load our library. It may be "
           "linked statically, set-user-ID, or built for another architecture.\n";
  }
  return "dotbench with: saw no call of dot, nrm2, asum or iamax. The program may\n"
         "  - have its BLAS or cuBLAS linked in statically, or look up the routines with dlsym;\n"
         "  - use a BLAS with other names: the wheels of NumPy and SciPy rename theirs;\n"
         "  - have loops or kernels of its own, as cupy.dot and torch.linalg.vector_norm do;\n"
         "  - do the work on another host, or in a process that drops LD_PRELOAD.\n";
}

}  // namespace

std::string summary_of(const Session& session, bool exact) {
  std::vector<const Row*> rows;
  Index served = 0;
  for (const Row& row : session.rows) {
    if (row.routine[0] == 0) continue;
    rows.push_back(&row);
    served += served_in(row);
  }
  if (rows.empty()) return session.has_stopped ? "" : why_no_call(session);
  const auto key = [](const Row* row) {
    return std::tuple(text_in(row->routine), row->type, row->place);
  };
  std::sort(rows.begin(), rows.end(), [&](const Row* a, const Row* b) { return key(a) < key(b); });

  const std::string passed_on = passed_on_lines(rows, session);
  if (served == 0) return "dotbench with: served no call.\n" + passed_on;
  return fmt::format("dotbench with: served {}{}.\n", counted(served),
                     exact ? ", correctly rounded" : "") +
         served_table(rows) + passed_on + run_commands(rows);
}

}  // namespace dotbench::bench
