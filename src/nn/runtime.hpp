#pragma once

#include "nn/tensor.hpp"

namespace embodiedhead::nn {

/// bf16 on a CPU that multiplies it in hardware, and otherwise fp32.
at::ScalarType fastest_precision();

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
