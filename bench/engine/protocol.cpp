#include "engine/protocol.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include <cstring>
#include <nlohmann/json.hpp>

#include "support/shared_memory.hpp"

namespace nlohmann {

template <class T>
struct adl_serializer<std::optional<T>> {
  static void to_json(json& to, const std::optional<T>& from) { to = from ? json(*from) : json(); }
  static void from_json(const json& from, std::optional<T>& to) {
    to = from.is_null() ? std::nullopt : std::optional(from.get<T>());
  }
};

template <class... Alternatives>
struct adl_serializer<std::variant<Alternatives...>> {
  static void to_json(json& to, const std::variant<Alternatives...>& from) {
    std::visit([&](const auto& value) { to = json::array({from.index(), value}); }, from);
  }
  static void from_json(const json& from, std::variant<Alternatives...>& to) {
    std::size_t index = 0;
    ((from.at(0) == index++ ? void(to = from.at(1).get<Alternatives>()) : void()), ...);
  }
};

// Both ends are the same program, so long lists of numbers travel as they lie in memory.
template <class Number>
struct adl_serializer<std::vector<Number>,
                      std::enable_if_t<std::is_arithmetic_v<Number> && (sizeof(Number) > 1)>> {
  static void to_json(json& to, const std::vector<Number>& from) {
    const auto* bytes = reinterpret_cast<const std::uint8_t*>(from.data());
    to = json::binary({bytes, bytes + from.size() * sizeof(Number)});
  }
  static void from_json(const json& from, std::vector<Number>& to) {
    to.resize(from.get_binary().size() / sizeof(Number));
    std::copy_n(from.get_binary().data(), to.size() * sizeof(Number),
                reinterpret_cast<std::uint8_t*>(to.data()));
  }
};

template <>
struct adl_serializer<std::shared_ptr<const void>> {
  static void to_json(json& to, const std::shared_ptr<const void>& from) {
    to = from ? json(dotbench::bench::shared_id(from).value()) : json();
  }
  static void from_json(const json& from, std::shared_ptr<const void>& to) {
    if (!from.is_null()) to = dotbench::bench::attach_shared(from);
  }
};

template <class T>
struct adl_serializer<std::shared_ptr<const std::vector<T>>> {
  static void to_json(json& to, const std::shared_ptr<const std::vector<T>>& from) {
    to = from ? json(*from) : json();
  }
  static void from_json(const json& from, std::shared_ptr<const std::vector<T>>& to) {
    if (!from.is_null()) to = std::make_shared<const std::vector<T>>(from.get<std::vector<T>>());
  }
};

template <>
struct adl_serializer<dotbench::bench::SharedPattern> {
  static void to_json(json& to, const dotbench::bench::SharedPattern& from);
  static void from_json(const json& from, dotbench::bench::SharedPattern& to);
};

}  // namespace nlohmann

namespace {

template <class... Fields>
nlohmann::json to_list(const Fields&... fields) {
  return nlohmann::json::array({nlohmann::json(fields)...});
}

template <class... Fields>
void from_list(const nlohmann::json& list, Fields&... fields) {
  std::size_t next = 0;
  (list.at(next++).get_to(fields), ...);
}

}  // namespace

// A list is much quicker than an object with keys. It does not compile if a member is left out.
#define FIELDS(Type, ...)                                \
  void to_json(nlohmann::json& to, const Type& from) {   \
    const auto& [__VA_ARGS__] = from;                    \
    to = to_list(__VA_ARGS__);                           \
  }                                                      \
  void from_json(const nlohmann::json& from, Type& to) { \
    auto& [__VA_ARGS__] = to;                            \
    from_list(from, __VA_ARGS__);                        \
  }

namespace dotbench::detail {
FIELDS(Layout, rank, shape, strides)
}  // namespace dotbench::detail

namespace dotbench::bench {

template <class Empty, class = std::enable_if_t<std::is_empty_v<Empty>>>
void to_json(nlohmann::json& /*to*/, const Empty& /*from*/) {}
template <class Empty, class = std::enable_if_t<std::is_empty_v<Empty>>>
void from_json(const nlohmann::json& /*from*/, Empty& /*to*/) {}

FIELDS(Array, layout, offset, capacity, data)
FIELDS(IndexArray, bits, base, order, seed, data)
FIELDS(RowMarks::Level, mark, rest)
FIELDS(RowMarks, usual, high, low, own, slight, rows, spacing_bits, lane_step)
FIELDS(Recipe, data, seed, condition, magnitude, period_bits, pass, sparse_y, marks)
FIELDS(PatternRecipe, arrangement, rows, outputs, columns, order, seed, index, starts)
FIELDS(Axes, bits)
FIELDS(Problem, op, type, x, y, index, recipe, axis, pattern, ddof, eps)
FIELDS(LaunchShape, blocks, threads)
FIELDS(CallOptions, result_on, launch, threads, guard_bytes, fills_gaps, in_place, reuses_buffers,
       timing)
FIELDS(CallCost, terms, seconds)
FIELDS(Forecast, budget_seconds, known)
FIELDS(StructureTest, first_pass, passes, narrow_passes, narrow_seconds, repeats, clears_result,
       late_inputs)
FIELDS(PrecisionTest, probes)
FIELDS(RoundingTest, calls, launches, expected, skips_known_limits, profiled_as, abridges)
FIELDS(Timing, name, cache, repetitions, samples, leading, sampling_seconds, round, keeps_sums)
FIELDS(JobRequest, variant, problem, options, call_seconds, test)
void to_json(nlohmann::json& to, const SumSizes& from) {
  to = to_list(std::vector(from.value.begin(), from.value.end()),
               std::vector(from.magnitude.begin(), from.magnitude.end()));
}
void from_json(const nlohmann::json& from, SumSizes& to) {
  std::copy_n(from.at(0).get<std::vector<long double>>().begin(), kMostSums, to.value.begin());
  std::copy_n(from.at(1).get<std::vector<long double>>().begin(), kMostSums, to.magnitude.begin());
}
FIELDS(Reference, exact, kahan, magnitude, condition, kahan_rel_error, sums, saw_nan)
FIELDS(Limits, timeout_seconds, max_memory)
FIELDS(UserFile, source, library, is_python)
FIELDS(Start, deadline_id, limits, gpu, file, references)
FIELDS(DescribeHost, context)
FIELDS(FilterNames, filter, names)
FIELDS(Errors, ulps, relative, kahan_relative, bound, relative_bound)
FIELDS(Verdict, kind, evidence, value, exact, errors, structure_only, path, known_fault, cause)
FIELDS(Spread, calls, distinct, ulps)
FIELDS(Measurement, median_us, samples_us, checked_calls, host_us, host_clock)
FIELDS(Tree::Addition, left, right, bits)
FIELDS(Tree, additions, fused, input_bits, input_rounding)
FIELDS(RecoveredOrder, finding, tree, input_bits, accumulator_bits, trials, same_bits)
FIELDS(Outcome, verdict, calls, cost, ignores_stream, terms_untested, condition,
       reference_rel_error, spread, granted_threads, digest, measurements, order)
FIELDS(LowerPrecision, input_bits, accumulator_bits)
FIELDS(KernelDeclaration, name, parameters, op, type, device, min_length, max_length,
       length_multiple, alignment, strided, row_wise, shared_y, repeatable, batch_invariant, lower,
       framework, any_base, wide_indices, is_peer)
FIELDS(Reply, outcome, learned, kernels, gpu, host, names, usage_error, no_usable_gpu)

namespace {

template <class Transfer>
bool transfer_all(Transfer transfer, int socket, void* data, std::size_t size) {
  for (std::size_t done = 0; done < size;) {
    const ssize_t count = TEMP_FAILURE_RETRY(
        transfer(socket, static_cast<char*>(data) + done, size - done, MSG_NOSIGNAL));
    if (count <= 0) return false;
    done += count;
  }
  return true;
}

}  // namespace

template <class Message>
bool send_message(int socket, const Message& message) {
  std::string bytes(sizeof(std::size_t), '\0');
  nlohmann::json::to_cbor(message, bytes);
  const std::size_t size = bytes.size() - sizeof size;
  std::memcpy(bytes.data(), &size, sizeof size);
  return transfer_all(send, socket, bytes.data(), bytes.size());
}

template <class Message>
std::optional<Message> receive_message(int socket) {
  constexpr std::size_t kMostBytes = std::size_t{1} << 38U;
  std::size_t size = 0;
  if (!transfer_all(recv, socket, &size, sizeof size) || size > kMostBytes) return std::nullopt;
  std::string bytes(size, '\0');
  if (!transfer_all(recv, socket, bytes.data(), size)) return std::nullopt;
  const nlohmann::json json = nlohmann::json::from_cbor(bytes, true, false);
  return json.is_discarded() ? std::nullopt : std::optional(json.get<Message>());
}

template bool send_message(int, const Request&);
template bool send_message(int, const Reply&);
template std::optional<Request> receive_message(int);
template std::optional<Reply> receive_message(int);

}  // namespace dotbench::bench

// Only its recipe travels.
void nlohmann::adl_serializer<dotbench::bench::SharedPattern>::to_json(
    json& to, const dotbench::bench::SharedPattern& from) {
  to = from ? json(from->recipe()) : json();
}

void nlohmann::adl_serializer<dotbench::bench::SharedPattern>::from_json(
    const json& from, dotbench::bench::SharedPattern& to) {
  if (!from.is_null()) to = make_pattern(from.get<dotbench::bench::PatternRecipe>());
}
