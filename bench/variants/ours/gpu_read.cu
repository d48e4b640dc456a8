// `read`: the floor. It loads the same bytes as the operation, in one launch, and does no more. On
// a long input it tries several ways and keeps the fastest, so that the floor is the card's.
#include "dotbench/gpu/read.cuh"
#include "support/measuring.hpp"
#include "variants/ours/gpu_library.cuh"

namespace dotbench::bench {
namespace {

using Way = std::function<void()>;

// Up to here the input may stay in L2, and the launch table has weighed hot against cold.
constexpr double kMostBytesPlanned = 32 << 20;
constexpr int kTrials = 7;

// The planned grid, and short-lived blocks whose threads have several loads in flight, or one.
template <class Source>
std::vector<Way> ways_to_read(const Source& source, const Call& call, CudaDevice& device) {
  gpu::Scratch& scratch = device.shared<LibraryScratch>().scratch;
  const auto in = [&](int blocks) -> Way {
    return [=, &scratch, stream = device.cuda_stream()] {
      detail::read(source, blocks, scratch, stream);
    };
  };
  if (call.launch) return {in(call.launch->blocks)};
  const Way planned = in(blocks_for(detail::Workload::read, source, scratch));
  if (source.demand().bytes <= kMostBytesPlanned) return {planned};
  return {planned, in(detail::blocks_for_one_trip(source, detail::kMostInFlight)),
          in(detail::blocks_for_one_trip(source, 1))};
}

// Its elements once each, so without the rows that repeat.
template <class T>
View<T> distinct_elements(const Operand& matrix) {
  Layout layout = matrix.layout;
  if (layout.strides[0] == 0) layout.shape[0] = std::min<Index>(layout.shape[0], 1);
  const View<T> view(static_cast<const T*>(matrix.data), layout);
  return detail::merge_dimensions(view, view).first;
}

// Row by row, and where each operand is one run of memory, also with no regard for rows.
template <class T>
std::vector<Way> ways_to_read_rows(const Call& call, CudaDevice& device) {
  gpu::Scratch& scratch = device.shared<LibraryScratch>().scratch;
  const cudaStream_t stream = device.cuda_stream();
  const detail::Rows<T> rows = detail::batch_rows(call.x.view<T>(), call.y.view<T>());
  std::vector<Way> ways{
      with_row_sources(rows, detail::ScratchAccess::gpu(scratch), [&](const auto& sources) -> Way {
        return [=, &scratch] { detail::read_rows(sources, scratch, stream); };
      })};
  using Dense = detail::Packs<T, false>;
  const View<T> x = distinct_elements<T>(call.x);
  const View<T> y = distinct_elements<T>(call.y);
  if (Dense::suits(x, x) && Dense::suits(y, y)) {
    ways.push_back([=, &scratch] {
      detail::read_both(Dense(x, x, false), Dense(y, y, false), scratch, stream);
    });
  }
  return ways;
}

template <class T>
std::vector<Way> ways_for(const Call& call, CudaDevice& device) {
  // A batch that is one run of memory is read fastest as a vector.
  if (call.op == Op::batched && !merges_to_vectors(call)) return ways_to_read_rows<T>(call, device);
  const auto ways = [&](const auto& source) { return ways_to_read(source, call, device); };
  if (operation(call.op).reads_y) {
    return with_summed_source<T>(call, device.shared<LibraryScratch>().scratch, ways);
  }
  const View<T> x = detail::merge_dimensions(call.x.view<T>(), call.x.view<T>()).first;
  return detail::with_source<false>(x, x, false, ways);
}

Way fastest(const std::vector<Way>& ways, const Call& call, Device& device) {
  if (ways.size() == 1) return ways[0];
  std::vector<double> medians;
  for (const Way& way : ways) {
    way();  // Loads its kernel.
    std::vector<double> samples(kTrials);
    for (double& sample : samples) sample = device.time(way, call, call.cache);
    medians.push_back(median(samples));
  }
  return ways[std::min_element(medians.begin(), medians.end()) - medians.begin()];
}

// Only an element's size matters, so one type stands for each.
Kernel prepare_read(Call call, Device& device) {
  if (call.launch && call.launch->threads != detail::kBlockThreads) call.launch.reset();
  const std::size_t bytes = size_of(call.type);
  const auto ways = bytes == 2   ? ways_for<Half>
                    : bytes == 4 ? ways_for<float>
                    : bytes == 8 ? ways_for<double>
                                 : ways_for<Complex<double>>;
  return {[way = fastest(ways(call, as_cuda(device)), call, device)](void*) { way(); },
          any_order_model(call)};
}

}  // namespace

Variant read_variant() {
  Variant variant = gpu_variant("read", "loads only: the floor, never ranked");
  variant.role = Role::floor;
  variant.featured = variant.takes_several_axes = true;
  variant.ops = library_ops();
  variant.relevant = [](const Call& call) { return call.op != Op::gemm; };
  variant.refuse = [](const Call& call) -> Refusal {
    if (call.op == Op::gemm) return "a matrix product is not bound by reading its inputs once";
    return std::nullopt;
  };
  variant.prepare = prepare_read;
  return variant;
}

}  // namespace dotbench::bench
