#pragma once

#include <functional>

#include "splat/gaussians.hpp"

/// The published rasteriser, as plain scalar code: the oracle for the fast one.
namespace embodiedhead::splat {

/// Calls `visit(pixel, gaussian, weight)` for every share that a Gaussian has in a pixel.
void for_each_share(const Gaussians& gaussians, Vertices vertices, const Camera& camera,
                    const std::function<void(int, int, float)>& visit);

/// In RGB or RGBA, with no backdrop.
void draw_reference(const Gaussians& gaussians, Vertices vertices, const Camera& camera,
                    const Picture& picture);

}  // namespace embodiedhead::splat
