#pragma once

#include <c10/core/DeviceGuard.h>

#include "base/grid.hpp"
#include "nn/cuda.hpp"
#include "nn/tensor.hpp"

namespace embodiedhead::nn {

/// Queues one of our own GPU jobs like any tensor operation, or on the CPU emulates it.
template <typename Job>
void launch(at::Device device, const Job& job) {
  // Freeing these before the job ends is safe: only later work on the same stream can get them.
  std::vector<Tensor> scratch;
  const Allocate allocate = [&](std::size_t bytes) {
    const auto options = at::device(device).dtype(at::kByte);
    return scratch.emplace_back(at::empty(static_cast<int64_t>(bytes), options)).data_ptr();
  };
  if (device.is_cpu()) {
    job.run(CpuGrid{allocate});
  } else if constexpr (cuda::kBuilt) {
    const c10::DeviceGuard guard(device);
    run_on_cuda(job, cuda::current_stream(), allocate);
  }
}

}  // namespace embodiedhead::nn
