#pragma once

#include "nn/safetensors.hpp"

namespace embodiedhead::head {

/// Reads tensors as floats or indices, and refuses values that could not be drawn.
struct CheckedFile {
  [[nodiscard]] Tensor floats(const std::string& name, at::IntArrayRef shape) const;
  /// From `least` to below `limit`.
  [[nodiscard]] Tensor indices(const std::string& name, at::IntArrayRef shape, int64_t limit,
                               int64_t least = 0) const;
  /// Of `joints` joints, each of which comes after its parent.
  [[nodiscard]] std::vector<int64_t> parents(int64_t joints) const;

  nn::SafetensorsFile file;
};

}  // namespace embodiedhead::head
