#pragma once

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

#include <stdexcept>

#include "base/grid.hpp"

/// grid.hpp's interface on a GPU. Nothing here waits for the device, so a job can be captured.
namespace embodiedhead {

inline constexpr int kWarp = 32;

__device__ __forceinline__ float warp_sum(float value) {
  for (int step = kWarp / 2; step > 0; step /= 2) value += __shfl_xor_sync(~0U, value, step);
  return value;
}

template <int Threads>
struct CudaBlock {
  template <typename T>
  struct Own {
    T value;
    __device__ T& operator[](int) { return value; }
  };

  std::int64_t index;

  template <typename Step>
  __device__ void each(const Step& step) const {
    step(static_cast<int>(threadIdx.x));
    __syncthreads();
  }
  template <typename Step>
  __device__ bool all(const Step& step) const {
    return __syncthreads_and(step(static_cast<int>(threadIdx.x))) != 0;
  }
  template <typename Step>
  __device__ float sum(const Step& step) const {
    __shared__ float parts[Threads / kWarp];
    each([&](int thread) {
      const float part = warp_sum(step(thread));
      if (thread % kWarp == 0) parts[thread / kWarp] = part;
    });
    float total = 0;
    for (const float part : parts) total += part;
    __syncthreads();  // The next sum writes `parts` again.
    return total;
  }

  __device__ static bool any_in_warp(bool condition) { return __any_sync(~0U, condition) != 0; }
  __device__ static void add_from_warp(float& total, float value) {
    value = warp_sum(value);
    if (threadIdx.x % kWarp == 0) atomicAdd(&total, value);
  }
};

template <typename Body>
__global__ void each_kernel(std::int64_t count, const __grid_constant__ Body body) {
  const std::int64_t index = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (index < count) body(index);
}

template <typename Body>
__global__ void __launch_bounds__(Body::kThreads) block_kernel(const __grid_constant__ Body body) {
  __shared__ typename Body::Shared shared;
  body(CudaBlock<Body::kThreads>{blockIdx.x}, shared);
}

struct CudaGrid {
  cudaStream_t stream;
  const Allocate& allocate;

  static void check(cudaError_t status) {
    if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
  }

  template <typename T>
  T* memory(std::int64_t count) const {
    return static_cast<T*>(allocate(count * sizeof(T)));
  }

  template <typename Body>
  void each(std::int64_t count, const Body& body) const {
    constexpr int kThreads = 256;
    each_kernel<<<(count + kThreads - 1) / kThreads, kThreads, 0, stream>>>(count, body);
    check(cudaGetLastError());
  }

  template <typename Body>
  void blocks(std::int64_t count, const Body& body) const {
    block_kernel<<<count, Body::kThreads, 0, stream>>>(body);
    check(cudaGetLastError());
  }

  /// Given no scratch memory, CUB only says how much it needs.
  template <typename Call>
  void with_scratch(const Call& call) const {
    std::size_t bytes = 0;
    check(call(nullptr, bytes));
    check(call(allocate(bytes), bytes));
  }

  void running_sum(std::int64_t* values, std::int64_t count) const {
    with_scratch([&](void* scratch, std::size_t& bytes) {
      return cub::DeviceScan::InclusiveSum(scratch, bytes, values, static_cast<int>(count), stream);
    });
  }

  void sort(std::uint64_t*& keys, std::int32_t*& values, std::int64_t count, int first_bit,
            int end_bit) const {
    cub::DoubleBuffer both_keys(keys, memory<std::uint64_t>(count));
    cub::DoubleBuffer both_values(values, memory<std::int32_t>(count));
    with_scratch([&](void* scratch, std::size_t& bytes) {
      return cub::DeviceRadixSort::SortPairs(scratch, bytes, both_keys, both_values,
                                             static_cast<int>(count), first_bit, end_bit, stream);
    });
    keys = both_keys.Current();
    values = both_values.Current();
  }
};

template <typename Job>
void run_on_cuda(const Job& job, void* stream, const Allocate& allocate) {
  job.run(CudaGrid{static_cast<cudaStream_t>(stream), allocate});
}

}  // namespace embodiedhead
