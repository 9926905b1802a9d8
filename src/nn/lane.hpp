#pragma once

#include <array>

#include "base/workers.hpp"
#include "nn/cuda.hpp"
#include "nn/runtime.hpp"

namespace embodiedhead::nn {

/// Batches are padded to one of these, so that a few recordings serve them all.
inline constexpr std::array<int64_t, 3> kBatchSizes{1, 4, 16};

/// The largest of those that is at most `room`, and at least 1.
int64_t batch_within(int64_t room);
int64_t batch_holding(int64_t count);

/// A thread with a queue of its own on a device. On the CPU it works too, for testing.
class Lane {
 public:
  explicit Lane(at::Device device);

  [[nodiscard]] at::Device device() const { return device_; }
  [[nodiscard]] Workers& thread() { return thread_; }

  /// For that thread alone: copies tensors into pinned host memory, and waits for all its work.
  [[nodiscard]] std::vector<Tensor> fetch(std::span<const Tensor> tensors) const;

 private:
  friend class Recording;

  at::Device device_;
  cuda::Record record_;
  Workers thread_{1};
};

/// Tensor work whose input has one shape. On a GPU, it runs as one CUDA graph.
class Recording {
 public:
  using Work = std::function<std::vector<Tensor>(const Tensor&)>;

  /// `shape` is [batch, values]. Only `steady` work is made a graph: work that queues the same
  /// kernels whatever its input, and never waits for the device.
  Recording(Lane& lane, at::IntArrayRef shape, Work work, bool steady = true);
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;
  ~Recording() = default;

  /// `rows`, on the CPU, may be fewer than the batch. Fetch the results before the lane's next
  /// work.
  const std::vector<Tensor>& operator()(const Tensor& rows);

 private:
  Tensor staged_;  ///< Pinned.
  Tensor input_;
  std::vector<Tensor> results_;
  std::function<void()> replay_;
};

}  // namespace embodiedhead::nn
