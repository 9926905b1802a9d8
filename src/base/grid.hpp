#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <numeric>
#include <vector>

#ifdef __CUDACC__
#define EMBODIEDHEAD_PORTABLE __host__ __device__ __forceinline__
#else
/// Marks a function that is compiled for both the CPU and the GPU.
#define EMBODIEDHEAD_PORTABLE [[gnu::always_inline]] inline
#endif

/// A GPU job is a struct whose `run(grid)` launches its kernels. cuda_grid.cuh has the real grid.
/// The one here runs the same kernels on the CPU, block by block, so they are tested everywhere.
namespace embodiedhead {

/// Gives memory on the job's device, which lasts until the job is over.
using Allocate = std::function<void*(std::size_t bytes)>;

/// Queues `job` on a cudaStream_t. The .cu file beside each job instantiates this.
template <typename Job>
void run_on_cuda(const Job& job, void* stream, const Allocate& allocate);

// By value, since device code cannot refer to a host's constant as std::min and std::max would.
template <typename T>
EMBODIEDHEAD_PORTABLE T smaller(T a, T b) {
  return b < a ? b : a;
}
template <typename T>
EMBODIEDHEAD_PORTABLE T larger(T a, T b) {
  return a < b ? b : a;
}

template <int Threads>
struct CpuBlock {
  /// A value for each thread, which no other thread may touch.
  template <typename T>
  using Own = std::array<T, Threads>;

  std::int64_t index;

  /// Each of these calls `step(thread)` on every thread, and then waits for them all.
  template <typename Step>
  void each(const Step& step) const {
    for (int thread = 0; thread < Threads; ++thread) step(thread);
  }
  template <typename Step>
  [[nodiscard]] bool all(const Step& step) const {
    bool result = true;
    each([&](int thread) { result &= step(thread); });
    return result;
  }
  template <typename Step>
  [[nodiscard]] float sum(const Step& step) const {
    float total = 0;
    each([&](int thread) { total += step(thread); });
    return total;
  }

  /// Within a step, every thread of a warp must call each of these. Here a warp is one thread.
  static bool any_in_warp(bool condition) { return condition; }
  static void add_from_warp(float& total, float value) { total += value; }
};

struct CpuGrid {
  const Allocate& allocate;

  /// Full of rubbish, as a GPU's would be.
  template <typename T>
  [[nodiscard]] T* memory(std::int64_t count) const {
    void* bytes = allocate(count * sizeof(T));
    std::fill_n(static_cast<std::uint8_t*>(bytes), count * sizeof(T), 0xFF);
    return static_cast<T*>(bytes);
  }

  /// A kernel whose threads, `body(index)`, are independent.
  template <typename Body>
  void each(std::int64_t count, const Body& body) const {
    for (std::int64_t index = 0; index < count; ++index) body(index);
  }

  /// A kernel whose blocks, `body(block, shared)`, have `Body::kThreads` and a `Body::Shared`.
  template <typename Body>
  void blocks(std::int64_t count, const Body& body) const {
    auto* shared = memory<typename Body::Shared>(1);
    each(count, [&](std::int64_t index) { body(CpuBlock<Body::kThreads>{index}, *shared); });
  }

  static void running_sum(std::int64_t* values, std::int64_t count) {
    std::partial_sum(values, values + count, values);
  }

  /// A stable sort by the keys' bits from `first_bit` to below `end_bit`. The arrays may move.
  static void sort(std::uint64_t*& keys, std::int32_t*& values, std::int64_t count, int first_bit,
                   int end_bit) {
    std::vector<std::pair<std::uint64_t, std::int32_t>> pairs(count);
    for (std::int64_t i = 0; i < count; ++i) pairs[i] = {keys[i], values[i]};
    std::ranges::stable_sort(pairs, {}, [&](const auto& pair) {
      return pair.first << (64 - end_bit) >> (64 - end_bit + first_bit);
    });
    for (std::int64_t i = 0; i < count; ++i) std::tie(keys[i], values[i]) = pairs[i];
  }
};

}  // namespace embodiedhead
