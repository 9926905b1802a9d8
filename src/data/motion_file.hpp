#pragma once

#include <filesystem>

#include "head/layout.hpp"
#include "nn/tensor.hpp"

namespace embodiedhead::data {

struct SavedMotion {
  const head::Layout* layout = nullptr;
  Tensor frames;                   ///< [frames, values]
  Tensor identity = at::zeros(0);  ///< FLAME's shape values, if the file has them.

  /// The frames in another layout. Between the two FLAME layouts, what one lacks is zero.
  [[nodiscard]] Tensor in(const head::Layout& other) const;
};

/// CSV as `render` writes it, .npy with a layout's values in each row, or DualTalk's .npz.
SavedMotion read_motion(const std::filesystem::path& path);

}  // namespace embodiedhead::data
