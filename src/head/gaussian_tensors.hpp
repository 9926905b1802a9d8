#pragma once

#include "nn/tensor.hpp"
#include "splat/gaussians.hpp"

namespace embodiedhead::head {

/// `splat::Gaussians`, as files and modules hold them.
struct GaussianTensors {
  Tensor triangles;  ///< [triangles, 3]
  Tensor triangle;   ///< [gaussians]
  Tensor centre;     ///< [3, gaussians]
  Tensor axes;       ///< [9, gaussians]
  Tensor colour;     ///< [channels, gaussians]
  Tensor opacity;    ///< [gaussians]
  bool layered = false;
};

/// The caller has checked the shapes and the indices.
splat::Gaussians unpack(const GaussianTensors& tensors);
GaussianTensors pack(const splat::Gaussians& gaussians);

}  // namespace embodiedhead::head
