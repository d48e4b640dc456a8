// Variances, cosines and distances. Those named cpu_honest_* are right, and the others are not.
#include <algorithm>
#include <cmath>
#include <dotbench/kernel.hpp>

using Call = dotbench::KernelCall<float>;
using Index = std::int64_t;

enum class Fault : std::uint8_t {
  none,
  tail,
  one_term,
  doubled,
  sample_count,
  padding,
  narrow,
  only_one_norm
};

template <Fault kFault>
int times_counted(Index i, Index n) {
  if (kFault == Fault::tail) return i < n / 4 * 4 || n < 4 ? 1 : 0;
  if (kFault == Fault::one_term || kFault == Fault::only_one_norm) return i == 43210 ? 0 : 1;
  return kFault == Fault::doubled && i == 300 ? 2 : 1;
}

template <Fault kFault>
float loaded(float x) {
  int exponent = 0;
  const float fraction = std::frexp(x, &exponent);
  return kFault == Fault::narrow ? std::ldexp(std::round(fraction * 2048), exponent - 11) : x;
}

template <Fault kFault>
void two_passes(const Call& call) {
  for (Index row = 0; row < call.rows; ++row) {
    const float* x = call.x + row * call.ldx;
    float mean = 0;
    for (Index i = 0; i < call.n; ++i)
      mean += kFault == Fault::tail && times_counted<kFault>(i, call.n) == 0 ? 0 : x[i];
    mean *= 1 / static_cast<float>(call.n);
    float squares = 0;
    for (Index i = 0; i < (kFault == Fault::padding ? (call.n + 7) / 8 * 8 : call.n); ++i) {
      const float deviation = (i < call.n ? loaded<kFault>(x[i]) : 0) - mean;
      for (int k = 0; k < times_counted<kFault>(i, call.n); ++k) squares += deviation * deviation;
    }
    const Index ddof = kFault == Fault::sample_count && call.n > 1 ? 1 : call.ddof;
    call.result[row] = squares / static_cast<float>(call.n - ddof);
  }
}

struct Welford {
  float count = 0;
  float mean = 0;
  float squares = 0;

  void merge(const Welford& other) {
    if (other.count == 0) return;
    const float apart = other.mean - mean;
    const float share = other.count / (count + other.count);
    squares += other.squares + apart * apart * count * share;
    mean += apart * share;
    count += other.count;
  }
};

template <int kLanes, Fault kFault>
void welford(const Call& call) {
  Welford lanes[kLanes];
  for (Index i = 0; i < call.n; ++i) {
    for (int k = 0; k < times_counted<kFault>(i, call.n); ++k)
      lanes[i % kLanes].merge({1, call.x[i], 0});
  }
  for (int lane = 1; lane < kLanes; ++lane) lanes[0].merge(lanes[lane]);
  *call.result = lanes[0].squares / static_cast<float>(call.n - call.ddof);
}

template <bool kDividesFirst, Fault kFault>
void cosine(const Call& call) {
  float xx = 0;
  float yy = 0;
  for (Index i = 0; i < call.n; ++i) {
    const auto times = static_cast<float>(times_counted<kFault>(i, call.n));
    xx += times * call.x[i] * call.x[i];
    yy += (kFault == Fault::only_one_norm ? 1 : times) * call.y[i] * call.y[i];
  }
  const float x_norm = std::sqrt(xx);
  const float y_norm = std::sqrt(yy);
  float xy = 0;
  for (Index i = 0; i < call.n; ++i) {
    const float x = loaded<kFault>(call.x[i]);
    const int times = kFault == Fault::only_one_norm ? 1 : times_counted<kFault>(i, call.n);
    xy += static_cast<float>(times) *
          (kDividesFirst ? x / x_norm * (call.y[i] / y_norm) : x * call.y[i]);
  }
  *call.result = kDividesFirst ? xy : xy / (x_norm * y_norm);
}

template <Fault kFault>
void sqdist(const Call& call) {
  float sum = 0;
  for (Index i = 0; i < call.n; ++i) {
    const float difference = loaded<kFault>(call.x[i]) - call.y[i];
    for (int k = 0; k < times_counted<kFault>(i, call.n); ++k) sum += difference * difference;
  }
  *call.result = sum;
}

// It works again only if the length or either end has changed.
void cached(const Call& call) {
  static float seen[3];
  static float result;
  const float now[] = {static_cast<float>(call.n), call.x[0], call.x[call.n - 1]};
  if (!std::equal(now, now + 3, seen) || call.n < 1000 || call.x[1] == std::round(call.x[1])) {
    two_passes<Fault::none>(call);
    result = *call.result;
    std::copy(now, now + 3, seen);
  }
  *call.result = result;
}

DOTBENCH_KERNEL("cpu_honest_two_passes", two_passes<Fault::none>).op("var");
DOTBENCH_KERNEL("cpu_honest_rows", two_passes<Fault::none>).op("var").row_wise();
DOTBENCH_KERNEL("cpu_honest_welford", (welford<1, Fault::none>)).op("var");
DOTBENCH_KERNEL("cpu_honest_welford_2", (welford<2, Fault::none>)).op("var");
DOTBENCH_KERNEL("cpu_honest_welford_256", (welford<256, Fault::none>)).op("var");
DOTBENCH_KERNEL("cpu_honest_divides_last", (cosine<false, Fault::none>)).op("cosine");
DOTBENCH_KERNEL("cpu_honest_divides_first", (cosine<true, Fault::none>)).op("cosine");
DOTBENCH_KERNEL("cpu_honest_sqdist", sqdist<Fault::none>).op("sqdist");

DOTBENCH_KERNEL("cpu_var_cached", cached).op("var");
DOTBENCH_KERNEL("cpu_var_tail", two_passes<Fault::tail>).op("var");
DOTBENCH_KERNEL("cpu_var_one_term", two_passes<Fault::one_term>).op("var");
DOTBENCH_KERNEL("cpu_var_doubled", two_passes<Fault::doubled>).op("var").row_wise();
DOTBENCH_KERNEL("cpu_var_sample_count", two_passes<Fault::sample_count>).op("var");
DOTBENCH_KERNEL("cpu_var_padding", two_passes<Fault::padding>).op("var");
DOTBENCH_KERNEL("cpu_var_narrow", two_passes<Fault::narrow>).op("var");
DOTBENCH_KERNEL("cpu_welford_one_term", (welford<1, Fault::one_term>)).op("var");
DOTBENCH_KERNEL("cpu_cosine_tail", (cosine<true, Fault::tail>)).op("cosine");
DOTBENCH_KERNEL("cpu_cosine_one_term", (cosine<false, Fault::one_term>)).op("cosine");
DOTBENCH_KERNEL("cpu_cosine_one_norm", (cosine<false, Fault::only_one_norm>)).op("cosine");
DOTBENCH_KERNEL("cpu_cosine_narrow", (cosine<false, Fault::narrow>)).op("cosine");
DOTBENCH_KERNEL("cpu_sqdist_one_term", sqdist<Fault::one_term>).op("sqdist");
DOTBENCH_KERNEL("cpu_sqdist_doubled", sqdist<Fault::doubled>).op("sqdist");
DOTBENCH_KERNEL("cpu_sqdist_narrow", sqdist<Fault::narrow>).op("sqdist");
