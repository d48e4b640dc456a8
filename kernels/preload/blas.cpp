// The routines of BLAS and CBLAS.
//
// Builds of BLAS differ, under the same names, in the width of their integers and in how they
// return numbers. So each original is first tried on a tiny vector, and its callers are then served
// in the convention that it showed. Every argument travels in an integer register, which lets one
// definition with six words stand for all the conventions.
#include <array>
#include <cstring>
#include <type_traits>

#include "infinity.hpp"
#include "originals.hpp"
#include "process.hpp"

static_assert(sizeof(void*) == 8 && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);

namespace dotbench::preload {
namespace {

using Word = std::int64_t;
using Arguments = std::array<Word, 6>;

// The flags of a Convention. Without kKnown, calls are passed on.
enum : unsigned {
  kKnown = 1,
  kWideIntegers = 2,
  kResultFirst = 4,     // Intel's and f2c's: the first argument points to a complex result.
  kDoubleForFloat = 8,  // f2c's
};

enum class Language : std::uint8_t { fortran, c };

struct HostRoutine : Routine {
  Language language;
  int operation;
  int type;

  bool is_double() const { return type == DOTBENCH_F64 || type == DOTBENCH_C128; }
  bool is_complex() const { return type == DOTBENCH_C64 || type == DOTBENCH_C128; }
  bool gives_complex() const { return is_complex() && is_dot(operation); }
  bool gives_float() const {
    return !is_double() && !gives_complex() && operation != DOTBENCH_IAMAX;
  }
};

// What a routine returns. A float is the low half of a double's register.
using Real = double;
using Position = std::int64_t;
using Nothing = std::int64_t;
template <class Part>
struct Pair {
  Part re, im;
};
template struct Pair<float>;
template struct Pair<double>;

template <class To, class From>
To bits_as(const From& from) {
  static_assert(sizeof(To) <= sizeof from);
  To to;
  std::memcpy(&to, &from, sizeof to);
  return to;
}

Word word_of(const void* pointer) { return reinterpret_cast<Word>(pointer); }
void* pointer_in(Word word) { return bits_as<void*>(word); }

// The reference CBLAS calls its Fortran routine, which must not be served or counted in turn.
thread_local int originals_running = 0;

template <class Return>
Return call_original(void* function, const Arguments& a) {
  ++originals_running;
  const Return returned = reinterpret_cast<Return (*)(Word, Word, Word, Word, Word, Word)>(
      function)(a[0], a[1], a[2], a[3], a[4], a[5]);
  --originals_running;
  return returned;
}

// Either way it sees a length that is not positive, and reads no element.
template <class Return>
bool writes_first_argument(void* function) {
  alignas(16) Word first[2] = {-1, -1}, zeros[2] = {};
  const Word rest = word_of(zeros);
  call_original<Return>(function, {word_of(first), rest, rest, rest, rest, rest});
  return first[0] != -1;
}

// The original's result, or its real part, for the first n elements of x = y = (0, 3). With a 2
// there, a library whose floats are doubles would read them as 2.0, and seem right.
template <class Return>
double answer_for(Word n, const HostRoutine& routine, void* function, unsigned flags) {
  alignas(16) double doubles[4] = {};
  alignas(16) float floats[4] = {};
  const int second = routine.is_complex() ? 2 : 1;
  doubles[second] = floats[second] = 3;
  const Word x = routine.is_double() ? word_of(doubles) : word_of(floats);
  const Word one = 1;
  const bool fortran = routine.language == Language::fortran;
  const Word length = fortran ? word_of(&n) : n, step = fortran ? word_of(&one) : one;

  alignas(16) Pair<double> result{};
  const bool first = (flags & kResultFirst) != 0;
  const auto returned = call_original<Return>(
      function, first ? Arguments{word_of(&result), length, x, step, x, step}
                      : Arguments{length, x, step, x, step, word_of(&result)});
  if (!first && (fortran || !routine.gives_complex()))
    std::memcpy(&result, &returned, sizeof returned);
  if (routine.operation == DOTBENCH_IAMAX) return bits_as<std::int32_t>(result);
  const bool as_double = routine.is_double() || (flags & kDoubleForFloat) != 0;
  return as_double ? result.re : bits_as<float>(result);
}

template <class Return>
unsigned flags_of(const HostRoutine& routine, void* function) {
  const bool fortran = routine.language == Language::fortran;
  const double second_position = fortran ? 2 : 1;
  const double right = is_dot(routine.operation)             ? 9
                       : routine.operation == DOTBENCH_IAMAX ? second_position
                                                             : 3;

  unsigned flags = kKnown;
  const auto answer = [&](Word n) { return answer_for<Return>(n, routine, function, flags); };
  if (fortran && routine.gives_complex() && writes_first_argument<Return>(function)) {
    flags |= kResultFirst;
  }
  if (routine.gives_float() && answer(2) != right) flags |= kDoubleForFloat;
  if (answer(2) != right) return 0;

  // As 32 bits this length is 2, and as 64 it is negative.
  const double by_width = answer(2 - (Word{1} << 32));
  if (by_width == right) return flags;
  return by_width == 0 ? flags | kWideIntegers : 0;
}

template <class Return>
Convention host_convention(const Routine& routine, void* function) {
  return {flags_of<Return>(static_cast<const HostRoutine&>(routine), function), nullptr, nullptr};
}

BlasCall decode(const HostRoutine& routine, unsigned flags, const Arguments& arguments) {
  const Word* a = arguments.data() + ((flags & kResultFirst) != 0 ? 1 : 0);
  const auto integer = [&](const Word& word) -> std::int64_t {
    const void* at = routine.language == Language::fortran ? pointer_in(word) : &word;
    if ((flags & kWideIntegers) != 0) return *static_cast<const std::int64_t*>(at);
    std::int32_t narrow = 0;
    std::memcpy(&narrow, at, sizeof narrow);
    return narrow;
  };
  const bool has_y = is_dot(routine.operation);
  return {routine.operation,        routine.type,  integer(a[0]),
          pointer_in(a[1]),         integer(a[2]), has_y ? pointer_in(a[3]) : nullptr,
          has_y ? integer(a[4]) : 0};
}

// A result in the form that libdotbench.so gives it.
struct Answer {
  alignas(16) char bytes[16];
};

// Whether our answer hides nothing that the original's shows. Ours replaces an infinity that came
// only from the order of addition, whose flag stays raised.
bool may_replace(const Answer& ours, const void* theirs, const HostRoutine& routine,
                 unsigned flags) {
  if (routine.operation == DOTBENCH_IAMAX) return std::memcmp(&ours, theirs, 4) == 0;
  const int parts = routine.gives_complex() ? 2 : 1;
  const auto excess = [parts](const void* result, bool is_double) -> std::int64_t {
    return is_double ? beyond_infinity(kDoubleInfinity, result, parts)
                     : beyond_infinity(kFloatInfinity, result, parts);
  };
  return excess(&ours, routine.is_double()) < 0 &&
         excess(theirs, routine.is_double() || (flags & kDoubleForFloat) != 0) <= 0;
}

template <class Return>
Return intercept(const HostRoutine& routine, const void* call_site, const Arguments& arguments) {
  const auto [function, convention] = original_of(routine, call_site);
  if (originals_running > 0) return call_original<Return>(function, arguments);

  const unsigned flags = convention.flags;
  const bool fortran = routine.language == Language::fortran;
  Return returned{};
  void* result = &returned;
  if (!fortran && routine.gives_complex()) result = pointer_in(arguments[5]);
  if ((flags & kResultFirst) != 0) result = pointer_in(arguments[0]);

  BlasCall call{routine.operation, routine.type, 0, nullptr, 0, nullptr, 0};
  Answer ours{};
  bool may_differ = false;
  Outcome outcome = kConvention;
  if ((flags & kKnown) != 0) {
    call = decode(routine, flags, arguments);
    outcome = edge_case(call);
    if (!outcome) outcome = serve_on_cpu(call, &ours, &may_differ);
  }
  if (!fortran && routine.operation == DOTBENCH_IAMAX) {
    ours = bits_as<Answer>(Pair<Position>{bits_as<Position>(ours) - 1, 0});
  }

  // Only the original knows which flags it raises, and what it makes of NaN.
  if (outcome || may_differ) returned = call_original<Return>(function, arguments);
  if (!outcome && may_differ && !may_replace(ours, result, routine, flags)) outcome = kNotFinite;
  count(routine.name, call, Place::cpu, outcome);
  if (outcome) return returned;

  if constexpr (std::is_same_v<Return, Real>) {
    if ((flags & kDoubleForFloat) != 0) return bits_as<float>(ours);
  }
  if (!routine.gives_complex()) return bits_as<Return>(ours);
  std::memcpy(result, &ours, routine.is_double() ? sizeof(Pair<double>) : sizeof(Pair<float>));
  return returned;
}

}  // namespace

#define DOTBENCH_ROUTINE(Return, name, language, operation, type)                        \
  DOTBENCH_EXPORT Return name(Word a, Word b, Word c, Word d, Word e, Word f) {          \
    static constexpr HostRoutine kRoutine{{#name, host_convention<Return>},              \
                                          Language::language,                            \
                                          DOTBENCH_##operation,                          \
                                          DOTBENCH_##type};                              \
    return intercept<Return>(kRoutine, __builtin_return_address(0), {a, b, c, d, e, f}); \
  }

#define DOTBENCH_IN_BOTH(Return, name, operation, type)       \
  DOTBENCH_ROUTINE(Return, name##_, fortran, operation, type) \
  DOTBENCH_ROUTINE(Return, cblas_##name, c, operation, type)

#define DOTBENCH_COMPLEX_DOT(Part, name, operation, type)         \
  DOTBENCH_ROUTINE(Pair<Part>, name##_, fortran, operation, type) \
  DOTBENCH_ROUTINE(Nothing, cblas_##name##_sub, c, operation, type)

DOTBENCH_IN_BOTH(Real, sdot, DOT, F32)
DOTBENCH_IN_BOTH(Real, ddot, DOT, F64)
DOTBENCH_COMPLEX_DOT(float, cdotu, DOT, C64)
DOTBENCH_COMPLEX_DOT(float, cdotc, DOTC, C64)
DOTBENCH_COMPLEX_DOT(double, zdotu, DOT, C128)
DOTBENCH_COMPLEX_DOT(double, zdotc, DOTC, C128)
DOTBENCH_IN_BOTH(Real, snrm2, NRM2, F32)
DOTBENCH_IN_BOTH(Real, dnrm2, NRM2, F64)
DOTBENCH_IN_BOTH(Real, scnrm2, NRM2, C64)
DOTBENCH_IN_BOTH(Real, dznrm2, NRM2, C128)
DOTBENCH_IN_BOTH(Real, sasum, ASUM, F32)
DOTBENCH_IN_BOTH(Real, dasum, ASUM, F64)
DOTBENCH_IN_BOTH(Real, scasum, ASUM, C64)
DOTBENCH_IN_BOTH(Real, dzasum, ASUM, C128)
DOTBENCH_IN_BOTH(Position, isamax, IAMAX, F32)
DOTBENCH_IN_BOTH(Position, idamax, IAMAX, F64)
DOTBENCH_IN_BOTH(Position, icamax, IAMAX, C64)
DOTBENCH_IN_BOTH(Position, izamax, IAMAX, C128)

}  // namespace dotbench::preload
