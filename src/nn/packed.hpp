#pragma once

#include <memory>

#include "nn/layers.hpp"

namespace embodiedhead::nn {

/// Whether the rest of this file is linked. The core builds without oneDNN.
inline constexpr bool kPacks = EMBODIEDHEAD_ONEDNN;

bool cpu_multiplies_bf16();

/// A frozen convolution in oneDNN's own weight layout, with its bias and GELU fused.
/// Safe to call from several threads.
class PackedConv {
 public:
  PackedConv(const Tensor& weight, const Tensor& bias, at::ScalarType precision,
             ConvOptions options);
  PackedConv(const PackedConv&) = delete;
  PackedConv& operator=(const PackedConv&) = delete;
  ~PackedConv();

  /// `x` is contiguous [batch, time, in], in the layer's precision.
  Tensor operator()(const Tensor& x) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace embodiedhead::nn
