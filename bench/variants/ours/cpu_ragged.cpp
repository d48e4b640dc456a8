// The CPU library's scatters, segmented sums and sparse products, and their floor.
#include <cstring>

#include "cpu_modules.hpp"
#include "variants/ours/ragged_calls.hpp"

namespace dotbench::bench {
namespace {

Kernel::Run bind_plain(const Call& call) {
  const int threads = call.threads;
  return bind_ragged(
      call, [=](const auto&... all) { cpu::scatter_add(all..., threads); },
      [=](const auto&... all) { cpu::segment_sum(all..., threads); },
      [=](const auto&... all) { cpu::spmv(all..., threads); });
}

Kernel::Run bind_exact(const Call& call) {
  const int threads = call.threads;
  return bind_ragged(
      call, [=](const auto&... all) { cpu::exact_scatter_add(all..., threads); },
      [=](const auto&... all) { cpu::exact_segment_sum(all..., threads); },
      [=](const auto&... all) { cpu::exact_spmv(all..., threads); });
}

std::uint64_t read_span(const Span& span, [[maybe_unused]] int threads) {
  constexpr Index kLeastSharedBytes = 1 << 18;
  const auto add_words = [&](Index begin, Index end) {
    return detail::host::with_widest_vectors([&] {
      std::uint64_t sum = 0;
      for (Index i = begin; i < end; ++i) {
        std::uint64_t word = 0;
        std::memcpy(&word, static_cast<const char*>(span.first) + 8 * i, sizeof word);
        sum += word;
      }
      return sum;
    });
  };
  const Index words = span.bytes / 8;
  if (span.bytes < kLeastSharedBytes) return add_words(0, words);
  std::uint64_t sum = 0;
#pragma omp parallel for reduction(+ : sum) num_threads(threads)
  for (int t = 0; t < threads; ++t)
    sum += add_words(words * t / threads, words * (t + 1) / threads);
  return sum;
}

}  // namespace

Variant with_cpu_ragged_library(Variant cpu_tuned_or_exact) {
  const bool is_exact = cpu_tuned_or_exact.correctly_rounded;
  return with_ragged_sums(std::move(cpu_tuned_or_exact), [is_exact](const Call& call, Device&) {
    return Kernel{is_exact ? bind_exact(call) : bind_plain(call), ragged_model(call, is_exact)};
  });
}

Variant with_cpu_ragged_floor(Variant cpu_read) {
  const auto prepare = [](const Call& call, Device&) {
    const auto read = [spans = spans_of(call), threads = call.threads](void*) {
      for (const Span& span : spans) {
        [[maybe_unused]] const volatile std::uint64_t kept = read_span(span, threads);
      }
    };
    return Kernel{read, {}};
  };
  return with_ragged_sums(std::move(cpu_read), prepare, refuse_gaps);
}

}  // namespace dotbench::bench
