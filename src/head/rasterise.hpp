#pragma once

#include <cstdint>

#include "head/gaussian_tensors.hpp"

namespace embodiedhead::head {

enum class Kernels : std::uint8_t {
  native,  ///< The device's own.
  grid,    ///< The GPU's, emulated if need be.
};

/// `vertices` [frames, 3, n], in the camera's space, to planes [frames, channels + 1, height,
/// width] on their device. With three channels, it has gradients for the vertices and for the
/// Gaussians' centres, axes, colours and opacities. The caller has checked the shapes and the
/// indices.
Tensor rasterise(const Tensor& vertices, const GaussianTensors& gaussians,
                 const splat::Camera& camera, Kernels kernels = Kernels::native);

}  // namespace embodiedhead::head
