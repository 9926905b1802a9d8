#pragma once

#include "splat/gradient_maths.hpp"
#include "splat/kernels.hpp"

/// The vector loops of the rasteriser's gradient, for three channels.
namespace embodiedhead::splat {

/// Drawn `Planes`, and the loss's gradient with respect to them.
struct PlaneGradients {
  std::span<const float> planes;
  std::span<const float> d_planes;
};

/// Gives `sums` an entry for each of the tile's Gaussians.
void sum_over_tile(const Tile& tile, std::span<const Splats> splats, Paints paints,
                   const Camera& camera, const PlaneGradients& drawn, std::span<Sums> sums);

void bundle_backward(const Bundle& bundle, std::span<const Basis> triangles, const Camera& camera,
                     const Lanes<Sums>& sums, Lanes<BoundGradient>& gradients);

}  // namespace embodiedhead::splat
