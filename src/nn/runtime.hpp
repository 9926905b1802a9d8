#pragma once

#include <string>

#include "nn/tensor.hpp"

namespace embodiedhead::nn {

/// How and where a network computes.
struct Placement {
  at::ScalarType precision = at::kFloat;
  at::Device device = at::kCPU;
};

/// bf16 on a CPU that multiplies it in hardware, and otherwise fp32.
Placement fastest_on(at::Device device);

/// "cpu", "cuda", "cuda:N", or "auto", which is the CPU. Throws if there is no such device.
at::Device find_device(const std::string& name);
bool has_gpu();

at::Generator seeded_generator(std::uint64_t seed);

/// Limits tensor work started from this thread to `threads`, and leaves other threads alone.
class ThreadLimit {
 public:
  explicit ThreadLimit(int threads);
  ThreadLimit(const ThreadLimit&) = delete;
  ThreadLimit& operator=(const ThreadLimit&) = delete;
  ~ThreadLimit();

 private:
  int previous_;
};

}  // namespace embodiedhead::nn
