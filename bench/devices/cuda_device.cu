#include "devices/cuda_device.cuh"

#include <nvtx3/nvToolsExt.h>

#include <algorithm>
#include <cstdio>
#include <cub/version.cuh>

#include "devices/cuda_memory.cuh"
#include "dotbench/gpu/error.cuh"
#include "inputs/fill.hpp"

namespace dotbench::bench {
namespace {

constexpr int kFillThreads = 256;

__global__ void fill_kernel(void* buffer, Fill fill, Index slots) {
  const Index step = Index{gridDim.x} * blockDim.x;
  for (Index slot = Index{blockIdx.x} * blockDim.x + threadIdx.x; slot < slots; slot += step) {
    fill.write(buffer, slot);
  }
}

__global__ void checksum_kernel(const void* memory, std::size_t bytes, unsigned long long* total) {
  unsigned long long sum = 0;
  const std::size_t step = std::size_t{gridDim.x} * blockDim.x;
  for (std::size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < bytes / 8 + bytes % 8;
       i += step) {
    sum += checksum_share(memory, bytes, i);
  }
  for (int lanes = 16; lanes > 0; lanes /= 2) sum += __shfl_down_sync(0xffffffff, sum, lanes);
  if (threadIdx.x % 32 == 0) atomicAdd(total, sum);
}

unsigned blocks_for(Index items, Index most) {
  return static_cast<unsigned>(std::clamp<Index>(detail::divide_up(items, kFillThreads), 1, most));
}

std::string dotted(int major, int minor) {
  return std::to_string(major) + "." + std::to_string(minor);
}

std::string cuda_version(int number) { return dotted(number / 1000, number % 1000 / 10); }

std::string uuid_of(const cudaDeviceProp& properties) {
  std::string uuid = "GPU";
  for (int i = 0; i < 16; ++i) {
    char digits[3];
    std::snprintf(digits, sizeof digits, "%02x", properties.uuid.bytes[i] & 0xff);
    uuid += (i == 0 || (i >= 4 && i <= 10 && i % 2 == 0) ? "-" : "") + std::string(digits);
  }
  return uuid;
}

cudaDeviceProp properties_of(int index) {
  cudaDeviceProp properties{};
  DOTBENCH_CUDA(cudaGetDeviceProperties(&properties, index));
  return properties;
}

int count_gpus() {
  int driver = 0;
  DOTBENCH_CUDA(cudaDriverGetVersion(&driver));
  if (driver == 0) throw NoUsableGpu("no NVIDIA driver is installed");
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaErrorInsufficientDriver) {
    throw NoUsableGpu("the driver supports CUDA " + cuda_version(driver) +
                      ", and this build needs " + cuda_version(CUDART_VERSION) +
                      ". Update the driver, or build with an older toolkit");
  }
  if (status != cudaSuccess) {
    throw NoUsableGpu(std::string("CUDA found no GPU: ") + cudaGetErrorString(status));
  }
  return count;
}

// Selects the GPU, and makes sure that this build has code for it.
cudaDeviceProp select_gpu(int index) {
  const int count = count_gpus();
  if (index < 0 || index >= count) {
    throw NoUsableGpu("there is no GPU " + std::to_string(index) + " among the " +
                      std::to_string(count) + " visible");
  }
  const cudaDeviceProp properties = properties_of(index);
  cudaFuncAttributes attributes{};
  cudaError_t status = cudaSetDevice(index);
  if (status == cudaSuccess) status = cudaFuncGetAttributes(&attributes, fill_kernel);
  if (status == cudaErrorNoKernelImageForDevice || status == cudaErrorInvalidDeviceFunction) {
    throw NoUsableGpu("this build has no code for the " + std::string(properties.name) +
                      " (compute capability " + dotted(properties.major, properties.minor) +
                      "). Build on this machine; CUDA 13 needs 7.5 or later, and older cards "
                      "from 6.0 need CUDA 12");
  }
  if (status != cudaSuccess) {
    throw NoUsableGpu("cannot use the " + std::string(properties.name) + ": " +
                      cudaGetErrorString(status));
  }
  return properties;
}

std::shared_ptr<CUstream_st> make_stream(unsigned flags) {
  cudaStream_t stream = nullptr;
  DOTBENCH_CUDA(cudaStreamCreateWithFlags(&stream, flags));
  return {stream, cudaStreamDestroy};
}

}  // namespace

CudaDevice::CudaDevice(int index)
    : index_(index),
      properties_(select_gpu(index)),
      given_stream_(make_stream(cudaStreamNonBlocking)),
      timer_(given_stream_.get(), properties_) {
  if (properties_.persistingL2CacheMaxSize == 0) return;
  DOTBENCH_CUDA(cudaDeviceGetLimit(&set_aside_bytes_, cudaLimitPersistingL2CacheSize));
  DOTBENCH_CUDA(cudaCtxResetPersistingL2Cache());
}

Description CudaDevice::describe() const {
  int driver = 0, runtime = 0, memory_khz = 0;
  DOTBENCH_CUDA(cudaDriverGetVersion(&driver));
  DOTBENCH_CUDA(cudaRuntimeGetVersion(&runtime));
  DOTBENCH_CUDA(cudaDeviceGetAttribute(&memory_khz, cudaDevAttrMemoryClockRate, index_));
  const std::int64_t transfers_per_second = std::int64_t{memory_khz} * 2000;
  return {
      {"uuid", uuid_of(properties_)},
      {"device", std::string(properties_.name)},
      {"driver", "for CUDA " + cuda_version(driver)},
      {"cuda", cuda_version(runtime)},
      {"cccl",
       dotted(CUB_MAJOR_VERSION, CUB_MINOR_VERSION) + "." + std::to_string(CUB_SUBMINOR_VERSION)},
      {"compute_capability", dotted(properties_.major, properties_.minor)},
      {"sm_count", std::int64_t{properties_.multiProcessorCount}},
      {"l2_bytes", std::int64_t{properties_.l2CacheSize}},
      {"memory_bytes", static_cast<std::int64_t>(properties_.totalGlobalMem)},
      {"peak_bytes_per_second", transfers_per_second * properties_.memoryBusWidth / 8},
  };
}

std::size_t CudaDevice::free_bytes() const {
  std::size_t free = 0, total = 0;
  DOTBENCH_CUDA(cudaMemGetInfo(&free, &total));
  return free;
}

Buffer CudaDevice::allocate(std::size_t bytes, ResultOn where) {
  return where == ResultOn::host ? allocate_mapped(bytes) : allocate_on_gpu(bytes);
}

void CudaDevice::queue_copy(void* to, const void* from, std::size_t bytes) {
  if (bytes > 0) DOTBENCH_CUDA(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, cuda_stream()));
}

void CudaDevice::copy(void* to, const void* from, std::size_t bytes) {
  queue_copy(to, from, bytes);
  DOTBENCH_CUDA(cudaStreamSynchronize(cuda_stream()));
}

void CudaDevice::set_bytes(void* to, std::uint8_t value, std::size_t bytes) {
  if (bytes > 0) DOTBENCH_CUDA(cudaMemsetAsync(to, value, bytes, cuda_stream()));
}

void CudaDevice::fill(void* buffer, const Fill& fill) {
  const Index slots = fill.slots();
  if (slots == 0) return;
  fill_kernel<<<blocks_for(slots, 1 << 14), kFillThreads, 0, cuda_stream()>>>(buffer, fill, slots);
  DOTBENCH_CUDA(cudaGetLastError());
}

void CudaDevice::synchronize() {
  DOTBENCH_CUDA(cudaDeviceSynchronize());
  wait_until_freed_memory_is_cleared();
}

void CudaDevice::work_on(Stream stream) {
  synchronize();
  blocking_stream_ = stream == Stream::blocking ? make_stream(cudaStreamDefault) : nullptr;
  const cudaStream_t handles[] = {given_stream_.get(), nullptr, cudaStreamPerThread,
                                  blocking_stream_.get()};
  timer_.move_to(handles[static_cast<int>(stream)]);
  working_on_ = stream;
}

std::uint64_t CudaDevice::checksum(const void* memory, std::size_t bytes) {
  const Buffer total = allocate_reused(sizeof(std::uint64_t));
  set_bytes(total.get(), 0, sizeof(std::uint64_t));
  checksum_kernel<<<blocks_for(bytes / 8, 8 * multiprocessors()), kFillThreads, 0, cuda_stream()>>>(
      memory, bytes, static_cast<unsigned long long*>(total.get()));
  DOTBENCH_CUDA(cudaGetLastError());
  std::uint64_t sum = 0;
  copy(&sum, total.get(), sizeof sum);
  return sum;
}

void CudaDevice::release_cache() {
  if (properties_.persistingL2CacheMaxSize == 0) return;
  DOTBENCH_CUDA(cudaCtxResetPersistingL2Cache());
  std::size_t bytes = 0;
  DOTBENCH_CUDA(cudaDeviceGetLimit(&bytes, cudaLimitPersistingL2CacheSize));
  if (bytes != set_aside_bytes_)
    DOTBENCH_CUDA(cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, set_aside_bytes_));
}

double CudaDevice::time(const std::function<void()>& run, const Call& call, Cache cache,
                        const TimerGuard& guard) {
  return call.result_on == ResultOn::host ? timer_.time_on_host(run, cache, guard)
                                          : timer_.time_on_device(run, cache, guard);
}

std::function<void()> CudaDevice::record_graph(const std::function<void()>& run) {
  if (working_on_ == Stream::legacy)
    throw Unsupported("it cannot be captured in a graph: it launches on the default stream");
  DOTBENCH_CUDA(cudaStreamBeginCapture(cuda_stream(), cudaStreamCaptureModeThreadLocal));
  std::string failure;
  try {
    run();
  } catch (const std::runtime_error& error) {
    failure = error.what();
  }
  cudaGraph_t graph = nullptr;
  const cudaError_t status = cudaStreamEndCapture(cuda_stream(), &graph);
  const std::shared_ptr<CUgraph_st> recorded(graph, [](cudaGraph_t made) {
    if (made != nullptr) cudaGraphDestroy(made);
  });
  if (status != cudaSuccess || !failure.empty()) {
    cudaGetLastError();  // Reported here, and not again by the next launch.
    throw Unsupported("it cannot be captured in a graph: " +
                      (failure.empty() ? cudaGetErrorString(status) : failure));
  }
  cudaGraphExec_t executable = nullptr;
  DOTBENCH_CUDA(cudaGraphInstantiateWithFlags(&executable, graph, 0));
  return [replay = std::shared_ptr<CUgraphExec_st>(executable, cudaGraphExecDestroy),
          stream = cuda_stream()] { DOTBENCH_CUDA(cudaGraphLaunch(replay.get(), stream)); };
}

std::vector<GpuIdentity> list_gpus() {
  std::vector<GpuIdentity> gpus;
  for (int index = 0, count = count_gpus(); index < count; ++index) {
    const cudaDeviceProp properties = properties_of(index);
    gpus.push_back({index, uuid_of(properties), properties.name});
  }
  return gpus;
}

std::unique_ptr<Device> open_gpu(int index) { return std::make_unique<CudaDevice>(index); }

ProfilerRange::ProfilerRange(const std::string& name) { nvtxRangePushA(name.c_str()); }
ProfilerRange::~ProfilerRange() { nvtxRangePop(); }

}  // namespace dotbench::bench
