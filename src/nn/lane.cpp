#include "nn/lane.hpp"

#include <algorithm>

namespace embodiedhead::nn {
namespace {

Tensor host_buffer(at::IntArrayRef shape, at::ScalarType type, at::Device device) {
  return at::empty(shape, at::dtype(type).pinned_memory(device.is_cuda()));
}

/// Both are contiguous, and one is a host buffer.
void transfer(const Tensor& to, const Tensor& from) {
  if (to.is_cpu() && from.is_cpu()) {
    to.copy_(from);
  } else if constexpr (cuda::kBuilt) {
    cuda::copy(to.data_ptr(), from.const_data_ptr(), to.nbytes());
  }
}

}  // namespace

int64_t batch_within(int64_t room) {
  return *(std::ranges::upper_bound(kBatchSizes, std::max<int64_t>(room, 1)) - 1);
}

int64_t batch_holding(int64_t count) { return *std::ranges::lower_bound(kBatchSizes, count); }

Lane::Lane(at::Device device) : device_(device) {
  const auto open = [this] {
    thread_local const ThreadLimit one_thread(1);
    if constexpr (cuda::kBuilt) {
      if (device_.is_cuda()) record_ = cuda::open_stream(device_);
    }
  };
  thread_.submit(open).get();
}

std::vector<Tensor> Lane::fetch(std::span<const Tensor> tensors) const {
  std::vector<Tensor> copies;
  for (const Tensor& tensor : tensors)
    copies.push_back(host_buffer(tensor.sizes(), tensor.scalar_type(), device_));
  for (std::size_t i = 0; i < copies.size(); ++i) transfer(copies[i], tensors[i].contiguous());
  synchronise(device_);
  return copies;
}

Recording::Recording(Lane& lane, at::IntArrayRef shape, Work work, bool steady)
    : staged_(host_buffer(shape, at::kFloat, lane.device())),
      input_(at::zeros(shape, lane.device())),
      replay_([this, work = std::move(work)] {
        const c10::InferenceMode inference;
        results_ = work(input_);
      }) {
  if (!steady || !lane.record_) return;
  // cuBLAS and cuDNN set themselves up at their first call, which a graph must not hold.
  replay_();
  replay_ = lane.record_(replay_);
}

const std::vector<Tensor>& Recording::operator()(const Tensor& rows) {
  const auto part = [&](const Tensor& whole) { return whole.narrow(0, 0, rows.size(0)); };
  transfer(part(input_), part(staged_).copy_(rows));
  replay_();
  return results_;
}

}  // namespace embodiedhead::nn
