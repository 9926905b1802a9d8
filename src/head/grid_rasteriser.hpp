#pragma once

#include "head/gaussian_tensors.hpp"
#include "splat/binning.hpp"
#include "splat/gradient_maths.hpp"

namespace embodiedhead::head {

/// The GPU's rasteriser, on tensors. On the CPU it is emulated, slowly, for testing.
class GridRasteriser {
 public:
  struct Drawn {
    Tensor planes;  ///< [frames, channels + 1, height, width]
    Tensor
        needed;  ///< The room that the frames needed in all. With less, they lack some Gaussians.
  };

  /// The caller has checked the shapes and the indices.
  GridRasteriser(GaussianTensors gaussians, const splat::Camera& camera, at::Device device);

  /// `vertices` is [frames, 3, n]. `room` is for each frame's pairs of a Gaussian and a tile.
  /// It never waits for the device.
  [[nodiscard]] Drawn draw(const Tensor& vertices, int64_t room) const;
  /// The same, drawn again if the first guess at the room was too small.
  [[nodiscard]] Drawn draw(const Tensor& vertices) const;
  /// Adds the gradients of what was `drawn` whole, in three channels, to `gradients`.
  void backward(const Tensor& vertices, const Drawn& drawn, const Tensor& d_planes,
                const splat::Gradients& gradients) const;

  [[nodiscard]] int64_t likely_room() const { return 3 * gaussians_.opacity.size(0); }

 private:
  [[nodiscard]] splat::Scene scene(const Tensor& vertices) const;

  GaussianTensors gaussians_;  ///< With `colour` transposed.
  splat::Camera camera_;
};

}  // namespace embodiedhead::head
