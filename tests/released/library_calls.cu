// Every call that release 1.0 documents for the GPU.
#include <cstdlib>

#include <dotbench/gpu.cuh>

#include "library_inputs.hpp"

using dotbench::View;
namespace gpu = dotbench::gpu;

void require(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::printf("%s\n", cudaGetErrorString(status));
  std::exit(2);
}

// Device memory for `count` values, which lasts as long as the program.
template <class T>
class Output {
 public:
  explicit Output(cudaStream_t stream, int count = 1) : stream_(stream), count_(count) {
    require(cudaMalloc(&values_, count * sizeof(T)));
  }

  T* get() const { return values_; }

  // Spoils the values afterwards, so that the next call has to write its own.
  std::vector<T> take_all() const {
    std::vector<T> values(count_);
    const std::size_t bytes = count_ * sizeof(T);
    require(cudaMemcpyAsync(values.data(), values_, bytes, cudaMemcpyDeviceToHost, stream_));
    require(cudaMemsetAsync(values_, 0xff, bytes, stream_));
    require(cudaStreamSynchronize(stream_));
    return values;
  }
  T take() const { return take_all()[0]; }

 private:
  cudaStream_t stream_;
  int count_;
  T* values_ = nullptr;
};

void call_everything(const Inputs& in, gpu::Scratch& scratch, cudaStream_t stream) {
  const View all(in.counting, 6), front(in.counting, 3), pair(in.counting, 2);
  const View wide(in.counting, 6, 0, {2, 3}, {3, 1}), tall(in.counting, 6, 0, {3, 2}, {2, 1});
  const View corner(in.counting, 6, 1, {2, 2}, {3, 1}), square(in.counting, 6, 0, {2, 2}, {1, 2});
  const Output<float> single(stream), rows(stream, 2), product(stream, 4);
  const Output<double> exact(stream);
  const Output<dotbench::Complex<float>> complex(stream);
  const Output<dotbench::Complex<double>> exact_complex(stream);
  const Output<dotbench::Index> index(stream);
  const Output<dotbench::ExactSum<double>> shards(stream, 2);

  const auto print_dot = [&](const char* name, const auto& x, const auto& y, const auto& output) {
    gpu::dot(x, y, output.get(), scratch, stream);
    print(name, output.take());
  };
  print_dot("dot", all, View(in.counting + 5, 6, -1), single);
  print_dot("strided", front, View(in.counting, 3, 2), single);
  print_dot("backwards", front, View(in.counting + 5, 3, -1), single);
  print_dot("view", corner, square, single);
  print_dot("f16", View(in.halves, 1), View(in.halves + 1, 1), single);
  print_dot("bf16", View(in.brains, 1), View(in.brains + 1, 1), single);
  print_dot("complex", View(in.singles, 1), View(in.singles + 1, 1), complex);
  gpu::dotc(View(in.singles, 1), View(in.singles + 1, 1), complex.get(), scratch, stream);
  print("dotc", complex.take());
  gpu::gather(pair, all, View(in.from_one, 2), 1, single.get(), scratch, stream);
  print("gather", single.take());
  gpu::batched(wide, wide, rows.get(), scratch, stream);
  print("batched", rows.take_all());
  gpu::gemm(wide, tall, product.get(), scratch, stream);
  print("gemm", product.take_all());
  gpu::iamax(View(in.searched, 5), index.get(), scratch, stream);
  print("iamax", index.take());
  gpu::iamin(View(in.searched, 5), index.get(), scratch, stream);
  print("iamin", index.take());

  gpu::exact_dot(View(in.cancelling, 3), View(in.ones, 3), exact.get(), scratch, stream);
  print("exact_dot", exact.take());
  gpu::exact_dotc(View(in.doubles, 1), View(in.doubles + 1, 1), exact_complex.get(), scratch,
                  stream);
  print("exact_dotc", exact_complex.take());
  gpu::exact_gather(pair, all, View(in.from_zero, 2), 0, single.get(), scratch, stream);
  print("exact_gather", single.take());
  gpu::exact_batched(wide, wide, rows.get(), scratch, stream);
  print("exact_batched", rows.take_all());
  gpu::exact_partial(View(in.cancelling, 2), View(in.ones, 2), shards.get(), scratch, stream);
  gpu::exact_partial(View(in.cancelling + 2, 1), View(in.ones, 1), shards.get() + 1, scratch,
                     stream);
  const auto sums = shards.take_all();
  print("exact_partial", merged(sums[0], sums[1]));

  [[maybe_unused]] const dotbench::Index fixed_point_passes = scratch.check(stream);
  print_refusal("other shapes", [&] { gpu::dot(all, front, single.get(), scratch, stream); });
  print_refusal("outside the buffer", [&] { return View(in.counting, 6, 1, {2, 3}, {3, 1}); });
  gpu::gather(pair, front, View(in.from_one, 2), 1, single.get(), scratch, stream);
  print_refusal("bad index", [&] { scratch.check(stream); });
}

int main() try {
  gpu::Scratch scratch;
  cudaStream_t stream = nullptr;
  require(cudaStreamCreate(&stream));
  const Inputs on_host;
  Inputs* on_device = nullptr;
  require(cudaMalloc(&on_device, sizeof on_host));
  require(cudaMemcpyAsync(on_device, &on_host, sizeof on_host, cudaMemcpyHostToDevice, stream));
  call_everything(*on_device, scratch, stream);  // It takes only the members' addresses.
} catch (const dotbench::CudaError& error) {
  std::puts("CudaError");
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
