#include "run/round.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "engine/engine.hpp"

namespace dotbench::bench {
namespace {

constexpr Index kStructurePasses = 2;
constexpr double kProbeSeconds = 0.02;
constexpr double kSecondsToFetchANumber = 1e-9;
constexpr double kFewestProbes = 4;
constexpr double kMostProbes = 12;

constexpr int kStudiedRepeats = 100;
// A variant whose repeats would take longer than this is left out of the study. Every variant has
// the longer time at one size, so that the slow ones are studied too.
constexpr double kStudySeconds = 0.025;
constexpr double kLongStudySeconds = 1;
constexpr Index kLongStudyLength = 1 << 16;
// With few threads, because the cost of contended atomics grows with their square.
const std::vector<LaunchShape> kStudiedLaunches = {{8, 64},   {7, 128}, {16, 128},
                                                   {15, 256}, {64, 64}, {13, 512}};

// Each seed costs an exact reference, so long inputs get fewer. So do slow variants.
constexpr int kSeeds = 21;
constexpr int kSeedsOfLongInputs = 11;
constexpr int kFewestSeeds = 7;
constexpr Index kMostTermsForAllSeeds = 1 << 20;
constexpr double kSeedSeconds = 0.03;

int seeds_for(Index terms, double call_seconds) {
  const double most = terms <= kMostTermsForAllSeeds ? kSeeds : kSeedsOfLongInputs;
  return static_cast<int>(std::clamp<double>(kSeedSeconds / call_seconds, kFewestSeeds, most));
}

bool cancels(const Problem& problem) {
  return problem.recipe.data == Data::ill_conditioned || problem.recipe.data == Data::whole_range;
}

// Kahan's sum in long double stands for the unrounded one, which it cannot where the terms are made
// to cancel. The condition is of all the entries of a result, so there must be just one.
void add_error(SeedErrors& all, const Problem& problem, const Errors& errors, double condition) {
  all.relative.push_back(errors.relative);
  if (cancels(problem)) return;
  const double scaled = errors.kahan_relative * 2 / condition;
  if (result_entries(problem) == 1 && !std::isnan(scaled)) all.scaled.push_back(scaled);
}

std::string family_of(const Plan& plan, std::size_t entry) {
  return family_id(plan.setup_of(entry).base) + "/" + plan.variant_of(entry).name;
}

}  // namespace

Rounds::Rounds(RunResults& results, const Settings& settings, RunJob run_job)
    : results_(results),
      plan_(results.plan()),
      settings_(settings),
      run_job_(std::move(run_job)),
      call_seconds_(plan_.entries.size()) {}

std::optional<Outcome> Rounds::passes(std::size_t entry, const Test& test) {
  return passes(entry, plan_.job_of(entry, call_seconds_[entry], test));
}

std::optional<Outcome> Rounds::passes(std::size_t entry, const Job& job) {
  if (results_.excluded(entry) != nullptr) return std::nullopt;
  Outcome outcome = run_job_(job);
  if (outcome.cost.seconds > 0) costs_[family_of(plan_, entry)] = outcome.cost;
  if (outcome.verdict.passed()) return outcome;
  Verdict verdict = outcome.verdict;
  if (const auto cause = find_shortcut(run_job_, job, outcome);
      cause && cause->kind != verdict.kind) {
    verdict.evidence =
        cause->evidence.empty() && !verdict.names_a_cause() ? verdict.reason() : cause->evidence;
    verdict.kind = cause->kind;
  }
  if (job.problem != plan_.setup_of(entry).problem) {
    verdict.evidence += fmt::format("{}with --seed {}", verdict.evidence.empty() ? "" : ", ",
                                    job.problem->recipe.seed);
  }
  // What the values suggest is beside the point once the kind says more.
  if (!verdict.cause.empty() && verdict.has_wrong_value() && !verdict.names_a_cause())
    verdict.evidence += ". Likely cause: " + verdict.cause;
  note_known_fault(job, verdict);
  results_.exclude(entry, std::move(verdict));
  return std::nullopt;
}

void Rounds::admit(std::size_t entry) {
  const double budget =
      leads(plan_.variant_of(entry)) ? settings_.leading_budget : settings_.budget;
  if (const auto outcome = passes(entry, Forecast{budget, costs_[family_of(plan_, entry)]})) {
    call_seconds_[entry] =
        outcome->cost.seconds_for(extent_of(*plan_.setup_of(entry).problem).terms());
  }
}

// Every variant takes one test before any takes the next, so that they share its input.
void Rounds::judge(const Entries& entries) {
  Entries judged;
  for (const std::size_t entry : entries) {
    admit(entry);
    if (plan_.variant_of(entry).role != Role::floor) judged.push_back(entry);
  }
  for (Index pass = 0; pass < kStructurePasses; ++pass) {
    for (const std::size_t entry : judged) {
      StructureTest test{pass, 1};
      test.late_inputs = plan_.variant_of(entry).is_users() && plan_.variant_of(entry).on_gpu();
      if (plan_.variant_of(entry).is_users_own() && pass + 1 == kStructurePasses)
        test.narrow_seconds = kNarrowSeconds;
      const auto outcome = passes(entry, test);
      if (outcome && outcome->calls > 0) call_seconds_[entry] = outcome->cost.seconds;
    }
  }
  for (const std::size_t entry : judged) {
    const auto numbers = static_cast<double>(result_entries(*plan_.setup_of(entry).problem));
    const double seconds = call_seconds_[entry] + kSecondsToFetchANumber * numbers;
    const double probes = std::clamp(kProbeSeconds / seconds, kFewestProbes, kMostProbes);
    passes(entry, PrecisionTest{static_cast<int>(probes)});
  }
  for (const std::size_t entry : judged) test_rounding(entry);
}

void Rounds::test_rounding(std::size_t entry) {
  const bool at_length = extent_of(*plan_.setup_of(entry).problem).length == kLongStudyLength;
  const bool studied =
      settings_.studies_errors &&
      call_seconds_[entry] * kStudiedRepeats <= (at_length ? kLongStudySeconds : kStudySeconds);
  RoundingTest test{studied ? kStudiedRepeats : 1};
  test.abridges = true;
  const auto outcome = passes(entry, test);
  if (!outcome) return;
  Judged judged{outcome->verdict, outcome->digest, outcome->condition,
                outcome->reference_rel_error};
  judged.granted_threads = outcome->granted_threads;
  if (studied) judged.repeats = outcome->spread;
  if (studied && plan_.variant_of(entry).takes_launch) {
    const auto reshaped = passes(entry, RoundingTest{0, kStudiedLaunches});
    if (!reshaped) return;
    if (reshaped->spread.calls > 0) judged.launches = reshaped->spread;
  }
  results_.add(entry, std::move(judged));
}

// Every variant takes one seed before any takes the next, so that they share its reference.
void Rounds::study_seeds(const Setup& setup, const Entries& entries) {
  const Index terms = extent_of(*setup.problem).terms();
  // Those are there to time the exact sum's slow path, and no other variant gets a digit right.
  if (cancels(*setup.problem) && terms > kMostTermsForAllSeeds) return;
  std::map<std::size_t, SeedErrors> errors;
  for (const std::size_t entry : entries) {
    if (!results_.stands(entry)) continue;
    const Judged& own = *results_.judged(entry);
    add_error(errors[entry], *setup.problem, own.verdict.errors, own.condition);
  }
  Case other = setup.base;
  for (int seeds = 1; seeds < kSeeds; ++seeds) {
    ++other.recipe.seed;
    const auto problem = std::make_shared<const Problem>(problem_of(other));
    for (auto& [entry, so_far] : errors) {
      if (seeds >= seeds_for(terms, call_seconds_[entry])) continue;
      Job job = plan_.job_of(entry, call_seconds_[entry], RoundingTest{});
      job.problem = problem;
      if (const auto outcome = passes(entry, job)) {
        add_error(so_far, *problem, outcome->verdict.errors, outcome->condition);
      }
    }
  }
  for (auto& [entry, all] : errors) results_.add(entry, std::move(all));
}

void Rounds::study_seeds() {
  for (const Variants& group : by_worker(plan_.variants)) {
    for (const Setup& setup : plan_.setups) {
      study_seeds(setup, plan_.entries_among(group, setup));
    }
  }
}

// The first round fixes the number of samples.
void Rounds::time(Trial trial, int round) {
  Timing timing{plan_.name_of(trial),
                trial.cache,
                settings_.repetitions,
                settings_.samples,
                leads(plan_.variant_of(trial.entry)),
                settings_.sampling_time};
  timing.round = round;
  // Planted terms would spare an exact sum the slow path that its own data takes.
  const Judged* judged = results_.judged(trial.entry);
  timing.keeps_sums = judged != nullptr && judged->verdict.path == kFallbackPath;
  const std::vector<const Timed*> earlier = results_.timings_of(trial);
  if (!earlier.empty()) timing.samples = earlier[0]->measurement.samples_us.size();
  const auto outcome = passes(trial.entry, timing);
  if (!outcome) return;
  int repetition = 0;
  for (const Measurement& measurement : outcome->measurements) {
    results_.add(Timed{trial, round, repetition++, measurement, outcome->ignores_stream});
    call_seconds_[trial.entry] = measurement.median_us * 1e-6;
  }
}

void Rounds::run(int round) {
  std::mt19937_64 random{std::random_device{}()};
  for (const Variants& group : by_worker(plan_.variants)) {
    for (const Setup& setup : plan_.setups) {
      const Entries entries = plan_.entries_among(group, setup);
      std::vector<Trial> trials;
      for (const std::size_t entry : entries) {
        for (const Cache cache : plan_.entries[entry].caches) trials.push_back({entry, cache});
      }
      if (round == 0) judge(entries);
      std::shuffle(trials.begin(), trials.end(), random);
      for (const Trial trial : trials) time(trial, round);
    }
  }
}

}  // namespace dotbench::bench
