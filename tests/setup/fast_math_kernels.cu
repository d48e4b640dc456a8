// test_fast_math_ptx.py compiles this. Complex floats, whose signs are flipped, go through every
// source. The other types need one source each, which keeps the compilation short.
#include <dotbench/gpu.cuh>

using namespace dotbench;

extern "C" __global__ void flushes(float* x) { x[0] += x[1]; }

void complex_calls(View<Complex<float>> x, View<int> index, Complex<float>* result, Index* position,
                   gpu::Scratch& scratch) {
  gpu::exact_dotc(x, x, result, scratch, nullptr);
  gpu::exact_gather(x, x, index, 0, result, scratch, nullptr);
  gpu::exact_batched(x, x, result, scratch, nullptr);
  gpu::iamax(x, position, scratch, nullptr);
}

template <detail::Summand kSummand, class Out, class T>
void dense_sum(View<T> x, Out* result, gpu::Scratch& scratch) {
  using namespace detail;
  const Summands<kSummand, Out, Packs<T, false>> source({x, x, false});
  reduce<ProvenTotal<kSummand, Out>>(source, result, scratch, nullptr);
}

void sums(View<Complex<float>> x, View<BFloat16> y, Complex<float>* sum, float* narrow,
          double* wide, gpu::Scratch& scratch) {
  dense_sum<detail::Summand::value>(x, sum, scratch);
  dense_sum<detail::Summand::magnitude>(x, narrow, scratch);
  dense_sum<detail::Summand::magnitude>(y, wide, scratch);
  dense_sum<detail::Summand::square>(x, narrow, scratch);
}

// Each kernel that touches the floats of an exact scatter, segmented sum or sparse product. All the
// readers of segments add in the same way.
void ragged_calls(detail::ragged::Chain& chain, const detail::ragged::Scatter<float>& scatter,
                  const detail::ragged::SegmentSums<float>& sums, float* results) {
  using namespace detail::ragged;
  using Reader = SparseReader<float, int>;
  add_atomically(chain, scatter, MeasuredCells<float>{});
  chain.launch(round_kernel<float>, {}, MeasuredCells<float>{}, 0, 0, results, nullptr,
               chain.status());
  launch_segments<MeasuredSum<float>, Reader, Reader>(chain, sums, results);
  finish(chain, sums, true, results);
}

template <class T>
void dense_calls(View<T> x, float* result, Index* position, gpu::Scratch& scratch) {
  using namespace detail;
  reduce<ProvenDot<T>>(Packs<T>(x, x, false), result, scratch, nullptr);
  reduce<Extreme<T, false>>(Packs<T, false>(x, x, false), position, scratch, nullptr);
}

template void dense_calls(View<float>, float*, Index*, gpu::Scratch&);
template void dense_calls(View<Half>, float*, Index*, gpu::Scratch&);
template void dense_calls(View<BFloat16>, float*, Index*, gpu::Scratch&);
