#pragma once

#include <vector>

#include "nn/tensor.hpp"
#include "splat/gaussians.hpp"

namespace embodiedhead::head {

/// All that sets a conversation's pictures apart, but for the face.
struct Look {
  int width = 0;
  int height = 0;
  splat::Format format = splat::Format::rgb;
  std::array<float, 4> background{0, 0, 0, 1};
  std::vector<std::uint8_t> backdrop;  ///< RGB for each pixel, or empty.

  auto operator<=>(const Look&) const = default;

  /// For the CPU. It refers to this.
  [[nodiscard]] splat::Finish finish() const {
    return {format, background, backdrop.empty() ? nullptr : backdrop.data()};
  }
};

/// `planes` [frames, 4, height, width] to each frame's bytes, on the same device.
Tensor finish_frames(const Tensor& planes, const splat::Finish& finish);

/// A look's `finish`, with its backdrop on a device.
struct DeviceFinish {
  DeviceFinish(const Look& look, at::Device device);

  Tensor backdrop;
  splat::Finish finish;
};

}  // namespace embodiedhead::head
