#include "nn/lane.hpp"

#include <algorithm>

namespace embodiedhead::nn {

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

Tensor Lane::download(const Tensor& tensor) const {
  const auto options = at::dtype(tensor.dtype()).pinned_memory(device_.is_cuda());
  return at::empty(tensor.sizes(), options).copy_(tensor, /*non_blocking=*/true);
}

Recording::Recording(Lane& lane, at::IntArrayRef shape, Work work, bool steady)
    : input_(at::zeros(shape, lane.device())), replay_([this, work = std::move(work)] {
        const c10::InferenceMode inference;
        results_ = work(input_);
      }) {
  if (!steady || !lane.record_) return;
  // cuBLAS and cuDNN set themselves up at their first call, which a graph must not hold.
  replay_();
  replay_ = lane.record_(replay_);
}

const std::vector<Tensor>& Recording::operator()(const Tensor& rows) {
  // The pinned allocator does not reuse a buffer until the copy from it has finished.
  input_.narrow(0, 0, rows.size(0))
      .copy_(input_.is_cuda() ? rows.pin_memory() : rows, /*non_blocking=*/true);
  replay_();
  return results_;
}

}  // namespace embodiedhead::nn
